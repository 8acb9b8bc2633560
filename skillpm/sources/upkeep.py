"""Measuring and emptying the cache."""

import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillpm.skill.folder import walk

AREAS = {
    "git": "downloaded repositories",
    "trees": "pinned skills",
    "values": "verdicts and refs",
    "registry": "search database",
    "environments": "Python environments of skills",
    "test-runs": "test results",
    "tmp": "work in hand",
}
_DAY = 24 * 60 * 60
# The cache can be pointed at a folder that has a `git` or a `tmp` of its own, so only our names count.
_OWN_NAME = re.compile(r"\.?(?:[0-9a-f]{16,32}|search\.db)(?:\.[\w.]+)?")


class Item(NamedTuple):
    area: str
    path: Path
    size: int
    idle_days: float


def items(root: Path) -> Iterator[Item]:
    """Those that another run deletes meanwhile are passed over."""
    now = time.time()
    for area in AREAS:
        for path in sorted((root / area).glob("*")):
            with suppress(FileNotFoundError):
                if _OWN_NAME.fullmatch(path.name):
                    status = path.lstat()
                    size = _folder_size(path) if stat.S_ISDIR(status.st_mode) else status.st_size
                    yield Item(area, path, size, max(now - status.st_mtime, 0) / _DAY)


def unused(root: Path, days: float, kept: Collection[str] = ()) -> list[Item]:
    """What has lain idle for `days`, less the paths in `kept`. Fresh work may be a running command's."""
    return [
        item
        for item in items(root)
        if item.idle_days >= (1 if item.area == "tmp" else days) and str(item.path) not in kept
    ]


def delete(item: Item) -> None:
    """A folder is renamed first, so that no other run finds half of it."""
    with suppress(FileNotFoundError):
        if item.path.is_symlink() or not item.path.is_dir():
            item.path.unlink()
        else:
            doomed = item.path.rename(item.path.with_name(f".{os.urandom(8).hex()}.deleted"))
            shutil.rmtree(doomed, onerror=_again_when_writable)


def _again_when_writable(remove: Callable[[str], object], path: str, _error: object) -> None:
    """Git's packs are read-only, which on Windows forbids deleting them."""
    if not os.path.islink(path):
        os.chmod(path, stat.S_IRWXU)
    remove(path)


def _folder_size(folder: Path) -> int:
    return sum(entry.stat(follow_symlinks=False).st_size for _, entry in walk(str(folder)))
