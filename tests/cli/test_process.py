"""What only a real process shows: imports, encodings, pipes and signals."""

import os
import signal
import subprocess
import sys

import numba
import pytest

import fewdim as fd
from fewdim.cli import terminal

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
