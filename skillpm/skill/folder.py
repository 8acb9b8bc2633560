"""A folder on this machine as a listing or a tree."""

import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from skillpm.skill import limits
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.paths import USE_ARTIFACTS
from skillpm.skill.tree import File, Tree, changed_while_reading

_NEVER_READ = frozenset({".git", ".skillpm"})


class FolderFile(File):
    """A file that refuses to be read once it has changed, so what is installed is what was audited."""

    __slots__ = ("_path", "_stamp")

    def __init__(self, path: str, status: os.stat_result) -> None:
        super().__init__(b"", bool(status.st_mode & stat.S_IXUSR) and os.name != "nt")
        self._path = path
        self._stamp = (status.st_size, status.st_mtime_ns)
        self.size = status.st_size

    def read(self) -> bytes:
        with open(self._path, "rb", buffering=0) as stream:
            data = stream.read(self.size)
            status = os.fstat(stream.fileno())
        if (status.st_size, status.st_mtime_ns) != self._stamp:
            raise changed_while_reading(self._path)
        return data


def walk(root: str, skip: Collection[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All but the folders below `root`, by relative path. Links and folders in `skip` are not entered."""
    pending = [("", root)]
    while pending:
        prefix, directory = pending.pop()
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and entry.name not in skip:
                    pending.append((f"{prefix}{entry.name}/", entry.path))
                else:
                    yield prefix + entry.name, entry


class FolderListing(Listing):
    """With `artifacts`, also lists what use leaves behind, such as `node_modules`."""

    def __init__(self, root: Path, artifacts: bool = False) -> None:
        self.root = root.resolve()
        self.label = str(root)
        self.name = self.root.name
        left_out = frozenset() if artifacts else USE_ARTIFACTS
        modes = {}
        for path, entry in walk(str(self.root), _NEVER_READ | left_out):
            if entry.name in _NEVER_READ or (entry.name in left_out and entry.name != "__pycache__"):
                continue
            if entry.is_symlink():
                modes[path] = Mode.LINK
            else:
                modes[path] = Mode.FILE if entry.is_file() else Mode.LEFT_OUT
            if len(modes) > limits.MAX_SOURCE_FILES:
                raise limits.too_large(self.label, f"{limits.MAX_SOURCE_FILES:,} files")
        self.modes = modes

    def load(self, paths: Collection[str]) -> dict[str, File]:
        return {path: self._file(path) for path in paths}

    def _file(self, path: str) -> File:
        location = os.path.join(self.root, path)
        if self.modes[path] is not Mode.LINK:
            return FolderFile(location, os.lstat(location))
        target = os.readlink(location)
        if os.path.isabs(target) and Path(target).is_relative_to(self.root):
            target = os.path.relpath(target, os.path.dirname(location))
        return File(os.fsencode(target.replace(os.sep, "/")))


def read_folder(folder: Path, artifacts: bool = False) -> Tree:
    """The folder as one skill's tree."""
    return FolderListing(folder, artifacts).tree("")
