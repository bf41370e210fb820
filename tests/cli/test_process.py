"""What only a real process shows: imports, encodings, pipes, signals and a lack of memory."""

import errno
import os
import signal
import subprocess
import sys
import threading

import numba
import numpy as np
import pyarrow as pa
import pytest

import fewdim as fd
from fewdim.cli import inspection, terminal
from fewdim.io.formats import files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, pipes and terminals")


def start(arguments, folder, *flags, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [sys.executable, *flags, "-m", "fewdim", *arguments.split()]
    return subprocess.Popen(command, cwd=folder, text=True, **streams)


def imports(arguments, folder):
    process = start(arguments, folder, "-X", "importtime")
    output, log = process.communicate()
    assert process.returncode == 0, log
    return output, {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_imports_nothing_heavy(tmp_path):
    output, modules = imports("--help", tmp_path)
    assert all(name in output for name in ("compare", "fit", "predict", "inspect", "simulate"))
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "sklearn", "numba"}


def test_version(fewdim):
    assert fewdim("--version").stdout == f"fewdim {fd.__version__}\n"


def test_predict_imports_no_plots_or_validation(tmp_path, table):
    fd.save(fd.LDA().fit(table.iloc[:, 2:], table["class"]), tmp_path / "model")
    output, modules = imports("predict model data.csv", tmp_path)
    assert len(output.splitlines()) == 41
    assert not modules & {"matplotlib", "jinja2", "fewdim.evaluation", "distributed"}


def test_windows_does_not_match_patterns_against_file_names(tmp_path, table):
    (tmp_path / "x-ray.txt").touch()
    script = """if True:
        import os, types, typer.core, fewdim.cli
        typer.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
        fewdim.cli.main()"""
    command = [sys.executable, "-c", script, "inspect", "data.csv", "--variables", "x*"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "x6" in done.stdout


def fail(error):
    raise error


def load_a_library():
    try:
        raise OSError("libllvmlite.so: failed to map segment from shared object")
    except OSError:
        fail(ImportError("Could not find/load shared object file"))


def start_a_huge_thread():
    usual = threading.stack_size(1 << 60)
    try:
        threading.Thread().start()
    finally:
        threading.stack_size(usual)


SHORTAGES = {
    "Python": lambda: bytearray(1 << 60),
    "NumPy": lambda: np.empty(1 << 57),
    "Arrow": lambda: pa.allocate_buffer(1 << 60),
    "thread": start_a_huge_thread,
    "Arrow's thread": lambda: fail(pa.ArrowException("Unknown error: Failed to launch worker thread")),
    "system": lambda: fail(OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))),
    "loader": load_a_library,
}


@posix_only
@pytest.mark.parametrize("shortage", SHORTAGES)
@pytest.mark.parametrize(
    "place", [(inspection, "inspect_file"), (files, "split_text")], ids=["later", "reading"]
)
def test_every_lack_of_memory_gets_the_same_remedy(refused, table, monkeypatch, place, shortage):
    monkeypatch.setattr(*place, lambda *_: SHORTAGES[shortage]())
    assert refused("inspect data.csv").startswith("Error: There is not enough memory. Allow more")


def test_a_fault_is_not_passed_off_as_bad_input(fewdim, monkeypatch):
    monkeypatch.setattr(inspection, "inspect_file", lambda *_: fail(RuntimeError("a fault")))
    with pytest.raises(RuntimeError, match="a fault"):
        fewdim("inspect data.csv")


def test_an_ascii_terminal_gets_escapes(tmp_path, table, monkeypatch):
    table.rename(columns={"x1": "β"}).to_csv(tmp_path / "data.csv", index=False)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"\u03b2" in start("inspect data.csv", tmp_path).communicate()[0]


@posix_only
def test_a_closed_pipe_ends_quietly_and_keeps_the_model(tmp_path, table):
    with start("compare data.csv --methods lda --save model", tmp_path) as process:
        process.stdout.close()
        messages = process.stderr.read()
    assert messages.endswith("Wrote the lda model to model.\n")
    assert (tmp_path / "model").exists()


@posix_only
def test_ctrl_c_ends_compiled_code_at_once_and_leaves_no_part_written(tmp_path):
    script = """if True:
        import ctypes
        from fewdim.cli.interrupt import exit_on_interrupt
        from fewdim.io.output import replacing
        exit_on_interrupt()
        libc, lock = ctypes.CDLL(None), ctypes.create_string_buffer(256)
        libc.pthread_mutex_init(lock, None)
        libc.pthread_mutex_lock(lock)
        with replacing("out.csv"):
            print(flush=True)
            libc.pthread_mutex_lock(lock)  # never returns, not even for a signal"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(5) == 130
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_terminal_gets_a_progress_bar_and_its_cursor_back(tmp_path, table, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, device = os.openpty()
    process = start("compare data.csv --methods lda --permutations 5000", tmp_path, stderr=device)
    os.close(device)
    try:
        shown = b""
        while b"Permuting" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=5)[0], process.returncode) == ("", 130)
        while b"\x1b[?25h" not in shown:
            shown += os.read(screen, 4096)
        assert b"Traceback" not in shown
    finally:
        process.kill()
        os.close(screen)


def test_compiling_is_announced_once(capsys):
    with terminal.compilation_notice():
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
    assert capsys.readouterr().err.count("Compiling") == 1
