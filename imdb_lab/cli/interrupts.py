"""Ctrl-C ends a command with exit code 130 and no traceback, wherever it lands."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 130


class _Interrupt(KeyboardInterrupt):
    """Once a plain one has passed through `exec`, Python ends by the signal, even if caught."""


def _is_importing_tensorflow(frame: FrameType | None) -> bool:
    while frame:
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") == "tensorflow":
            return True
        frame = frame.f_back
    return False


@contextmanager
def quiet_interrupts() -> Iterator[None]:
    pressed, report_unraisable = False, sys.unraisablehook

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        pressed = True
        if _is_importing_tensorflow(frame):  # an exception could abort its C++ set-up
            os._exit(INTERRUPTED)
        raise _Interrupt

    def repeat_if_dropped(unraisable: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception that lands in a clean-up callback, and imports run many.
        if unraisable.exc_type is _Interrupt:
            threading.Timer(0.01, _thread.interrupt_main).start()
        else:
            report_unraisable(unraisable)

    # A shell's background job ignores Ctrl-C, and should go on doing so.
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    is_ours &= threading.current_thread() is threading.main_thread()
    try:
        if is_ours:
            signal.signal(signal.SIGINT, interrupt)
            sys.unraisablehook = repeat_if_dropped
        yield
    except (KeyboardInterrupt, Exception) as error:
        # A library that is being imported turns the interrupt into an error of its own.
        if pressed or isinstance(error, KeyboardInterrupt):
            sys.exit(INTERRUPTED)
        raise
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.unraisablehook = report_unraisable
