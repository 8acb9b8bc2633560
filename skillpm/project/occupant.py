"""What lies in a slot now, read no more closely than the question needs."""

import os
import stat
from collections.abc import Callable, Mapping
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from skillpm.skill import limits
from skillpm.skill.folder import FolderFile, walk
from skillpm.skill.paths import is_use_artifact
from skillpm.skill.tree import digest_of

HashesByDigest = Callable[[str], Mapping[str, str] | None]


class Content(NamedTuple):
    """A copy by its digest and execute bits, or a link by its target."""

    digest: str = ""
    executables: tuple[str, ...] = ()
    link: str = ""


class Occupant:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            mode = os.lstat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            mode = 0
        self.exists = bool(mode)
        self.is_folder = stat.S_ISDIR(mode)
        self.link = os.readlink(path).replace(os.sep, "/") if stat.S_ISLNK(mode) else ""
        self._hashes: dict[str, str] = {}

    @cached_property
    def _statuses(self) -> dict[str, os.stat_result]:
        if not self.is_folder:
            return {}
        return {path: entry.stat(follow_symlinks=False) for path, entry in walk(str(self.path))}

    @cached_property
    def signature(self) -> str:
        """Changes with any write to the folder's files, and survives a rename of the folder itself."""
        if not self.is_folder:
            return f"link {self.link}" if self.link else "file" if self.exists else ""
        stamps = [
            (path, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_mode) for path, s in self._statuses.items()
        ]
        return sha256(ascii(sorted(stamps)).encode()).hexdigest()[:24]

    def holds(self, content: Content, known: HashesByDigest) -> bool:
        """Whether this is `content`, apart from what use has added."""
        if content.link or not self.is_folder:
            return bool(content.link) and self.link == content.link
        own = [path for path in self._statuses if not is_use_artifact(path)]
        if self._is(own, content):
            return True
        if len(own) == len(self._statuses):
            return False
        # A skill may itself ship files that look made by use.
        shipped = known(content.digest) or self._statuses
        return self._is(
            [path for path in self._statuses if path in shipped or not is_use_artifact(path)], content
        )

    def edits(self, content: Content, known: HashesByDigest) -> list[str]:
        """How this differs from `content`, a line for each file."""
        if content.link or not self.is_folder:
            return [
                f"is a link to {self.link}" if self.link else "is a folder" if self.is_folder else "is a file"
            ]
        hashes = known(content.digest)
        if hashes is None:
            return [f"may be edited: {path}" for path in sorted(self._statuses) if not is_use_artifact(path)]
        lines = []
        for path in sorted({*hashes, *self._statuses}):
            if path not in self._statuses:
                lines.append(f"deleted: {path}")
            elif path not in hashes:
                lines += [] if is_use_artifact(path) else [f"added: {path}"]
            elif not self._hash(path).startswith(hashes[path]):
                lines.append(f"changed: {path}")
            elif not self._has_modes([path], content):
                lines.append(f"execute bit changed: {path}")
        return lines

    def _is(self, paths: list[str], content: Content) -> bool:
        hashes = {path: self._hash(path) for path in paths}
        return digest_of(hashes) == content.digest and self._has_modes(paths, content)

    def _has_modes(self, paths: list[str], content: Content) -> bool:
        executables = set(content.executables)
        return os.name == "nt" or all(
            bool(self._statuses[path].st_mode & stat.S_IXUSR) == (path in executables) for path in paths
        )

    def _hash(self, path: str) -> str:
        if path not in self._hashes:
            status = self._statuses[path]
            could_be_ours = stat.S_ISREG(status.st_mode) and status.st_size <= 2 * limits.MAX_FILE_BYTES
            self._hashes[path] = (
                FolderFile(os.path.join(self.path, path), status).hash if could_be_ours else "-"
            )
        return self._hashes[path]
