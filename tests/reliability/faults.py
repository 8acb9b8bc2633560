"""Make the nth write below a folder go wrong, by wrapping the calls through which Python changes a disk."""

import builtins
import errno
import io
import os
import shutil
import threading
from contextlib import contextmanager

import pytest

_CHANGING = ("mkdir", "rmdir", "unlink", "rename", "replace", "symlink")
_NEEDING_ROOM = {"mkdir", "rename", "replace", "symlink", "open", "write"}


class Died(BaseException):
    pass


def death(call, is_first):
    """No later call reaches the disk, so clean-up code achieves as little as in a killed process."""
    raise Died


def ctrl_c(call, is_first):
    if is_first:
        raise KeyboardInterrupt


def full_disk(call, is_first):
    if call in _NEEDING_ROOM:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def refusal(call, is_first):
    if is_first:
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def faulty(root, fault=None, at=None):
    """Gives the list of steps taken. From step number `at` on, `fault` is called before each."""
    steps, deleting = [], threading.local()

    def step(call, path):
        # A relative path is one that `rmtree` resolves against an open folder.
        path = os.path.join(getattr(deleting, "folder", ""), path)
        if path.startswith(str(root)):
            steps.append((call, path))
            if fault and len(steps) > at:
                fault(call, len(steps) == at + 1)

    def changing(call, real):
        def wrapper(*arguments, **options):
            target = arguments[call in ("rename", "replace", "symlink")]
            if call != "mkdir" or not os.path.isdir(target):
                step(call, target)
            return real(*arguments, **options)

        return wrapper

    def opening(real, is_writing, close):
        def wrapper(path, *arguments, **options):
            if isinstance(path, int) or not is_writing(*arguments, **options):
                return real(path, *arguments, **options)
            step("open", path)
            opened = real(path, *arguments, **options)
            try:
                step("write", path)
            except BaseException:
                close(opened)
                raise
            return opened

        return wrapper

    def rmtree(path, *arguments, real=shutil.rmtree, **options):
        deleting.folder = path
        real(path, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "rmtree", rmtree)
        for call in _CHANGING:
            patch.setattr(os, call, changing(call, getattr(os, call)))
        patch.setattr(os, "open", opening(os.open, lambda flags, *_, **__: flags & os.O_WRONLY, os.close))
        stream = opening(io.open, lambda mode="r", *_, **__: mode[0] != "r", lambda file: file.close())
        patch.setattr(io, "open", stream)
        patch.setattr(builtins, "open", stream)
        yield steps
