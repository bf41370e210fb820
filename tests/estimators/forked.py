"""Running a check in a forked child, where a hang fails the test and does not stop the suite."""

import multiprocessing
import warnings

import pytest


def assert_passes_in_a_child(check, seconds):
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    # Python 3.12 warns of any fork beside BLAS's threads.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join(seconds)
    exit_code = child.exitcode
    child.kill()
    assert exit_code is not None, f"still running after {seconds} s"
    assert exit_code == 0
