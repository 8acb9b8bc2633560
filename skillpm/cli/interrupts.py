"""Ctrl-C, kept out of Python's import machinery.

Raised there, it can be swallowed with the import lock still held, and threads that import then wait for ever.
"""

import signal
import sys
from types import FrameType


def guard_imports() -> None:
    # A shell starts background jobs with the signal ignored, and that must hold.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _on_signal)


def _on_signal(_number: int, frame: FrameType | None) -> None:
    _interrupt_if_safe(frame)
    # Called at each call and return from here on, and taken off again once it raises.
    sys.setprofile(_interrupt_if_safe)


def _interrupt_if_safe(frame: FrameType | None, *_: object) -> None:
    if frame is None or not frame.f_code.co_filename.startswith(("<frozen importlib", __file__)):
        raise KeyboardInterrupt
