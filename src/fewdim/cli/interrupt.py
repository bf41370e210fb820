"""Ctrl-C that ends the process at once.

Python raises KeyboardInterrupt only when compiled code returns, and then waits for other threads. So a
thread of its own hears the signal through the wake-up socket.
"""

import os
import signal
import socket
import threading

from ..io.output import discard_unfinished

_SHOW_CURSOR = b"\x1b[?25h\n"  # the progress bar hides it


def exit_on_interrupt() -> None:
    sockets = socket.socketpair()
    sockets[1].setblocking(False)
    signal.set_wakeup_fd(sockets[1].fileno())
    signal.signal(signal.SIGINT, lambda number, frame: None)
    threading.Thread(target=_wait_and_exit, args=(sockets,), daemon=True).start()


def _wait_and_exit(sockets: tuple[socket.socket, socket.socket]) -> None:
    while sockets[0].recv(1) != bytes([signal.SIGINT]):
        pass
    try:
        discard_unfinished()
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
    finally:
        os._exit(130)
