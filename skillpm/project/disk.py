"""Moving and deleting on disks that refuse: another device, a read-only folder, a scanner on Windows."""

import errno
import os
import shutil
import stat
import sys
import time
from contextlib import suppress

# ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION: a scanner or an indexer has just opened a new file.
_HELD_OPEN = (5, 32)
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)


def rename(path: str, new: str) -> None:
    for pause in _PAUSES:
        try:
            return os.replace(path, new)
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD_OPEN:
                raise
        time.sleep(pause)
    return os.replace(path, new)


def can_rename_between(folder: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Two bind mounts of one disk, as in a container, show only in why a rename of nothing fails."""
    nothing = f".skillpm-{os.urandom(8).hex()}"
    try:
        os.rename(os.path.join(folder, nothing), os.path.join(other, nothing))
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
    return os.stat(folder).st_dev == os.stat(other).st_dev


def move_whole(path: str, new: str) -> None:
    """`new` appears only when it is whole, also on another disk."""
    os.makedirs(os.path.dirname(new), exist_ok=True)
    if can_rename_between(os.path.dirname(path), os.path.dirname(new)):
        rename(path, new)
        return
    partial = f"{new}.partial"
    discard(partial)
    copy_as_it_is(path, partial)
    rename(partial, new)
    discard(path)


def copy_as_it_is(path: str, copy: str) -> None:
    if _is_folder(path):
        # `copytree` would join its errors into one that no longer tells of a full disk.
        os.mkdir(copy)
        for name in os.listdir(path):
            copy_as_it_is(os.path.join(path, name), os.path.join(copy, name))
        shutil.copystat(path, copy)
    elif os.path.islink(path) or stat.S_ISREG(os.lstat(path).st_mode):
        shutil.copy2(path, copy, follow_symlinks=False)
    else:
        # A pipe or a socket has a name and no bytes, and opening it would wait for ever.
        open(copy, "xb").close()


def discard(path: str) -> None:
    """Delete all that can be deleted, read-only or not. A link is never followed."""
    if not _is_folder(path):
        with suppress(OSError):
            os.unlink(path)
        return
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
        if os.path.lexists(path):
            _make_writable(path)
            shutil.rmtree(path, ignore_errors=True)


def longest_path() -> int:
    """In bytes. Windows counts characters, of which there are never more."""
    if sys.platform == "win32":
        from ctypes import windll

        return 32_000 if windll.ntdll.RtlAreLongPathsEnabled() & 0xFF else 259
    return os.pathconf("/", "PC_PATH_MAX") - 1


def _make_writable(path: str) -> None:
    """A read-only folder keeps its entries, and Windows also keeps a read-only file."""
    with suppress(OSError):
        if _is_folder(path):
            os.chmod(path, stat.S_IRWXU)
            for name in os.listdir(path):
                _make_writable(os.path.join(path, name))
        elif os.name == "nt" and not os.path.islink(path):
            os.chmod(path, stat.S_IWRITE)


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
