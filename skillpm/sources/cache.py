"""The user's cache. Nothing in it is needed, and nothing is used before it has been checked."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.folders import cache_dir, write_atomically
from skillpm.skill.tree import File, Omission, StoredFile, Tree

# Skills read whole are quicker to install; past this, their bytes stay on disk until they are used.
_MEMORY_BUDGET = 40 * 2**20


def make_entry(path: str, make: Callable[[str], object]) -> None:
    """A file where a folder belongs, or the reverse, is moved aside and not deleted: it may be a person's."""
    try:
        make(path)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        area = os.path.dirname(path)
        misfit = path if os.path.isdir(area) else area
        with suppress(OSError):
            os.rename(misfit, f"{misfit}.{os.urandom(4).hex()}.damaged")
        make(path)


class Cache:
    """`values/` holds verdicts and refs, `trees/` pinned skills, `git/` objects and `tmp/` work in hand."""

    def __init__(self) -> None:
        self.root = cache_dir()
        self._memory_left = _MEMORY_BUDGET

    def place(self, area: str, key: str) -> str:
        return os.path.join(self.root, area, sha256(key.encode(errors="replace")).hexdigest()[:32])

    def get(self, key: str) -> bytes | None:
        try:
            with open(self.place("values", key), "rb", buffering=0) as stream:
                stored = stream.read()
        except OSError:
            return None
        return stored[32:] if sha256(stored[32:]).digest() == stored[:32] else None

    def put(self, key: str, value: bytes) -> None:
        stored = sha256(value).digest() + value
        make_entry(self.place("values", key), lambda path: write_atomically(Path(path), stored))

    def tree(self, key: str, digest: str, executables: Sequence[str]) -> Tree | None:
        """The tree stored under `key`, if it is whole and has this digest and these execute bits."""
        path = self.place("trees", key)
        with suppress(OSError, ValueError, TypeError, AttributeError, SkillpmError):
            tree = self._read_tree(path)
            if tree.digest == digest and tree.executables == tuple(executables):
                with suppress(OSError):
                    os.utime(path)
                return tree
        return None

    def put_tree(self, key: str, tree: Tree) -> None:
        """One file for the whole skill: a line that lists its files, then their bytes."""
        files = [(path, file.size, file.executable) for path, file in tree.items()]
        header = json.dumps([files, tree.omitted]).encode() + b"\n"
        make_entry(
            self.place("trees", key),
            lambda path: write_atomically(Path(path), header, (file.read() for file in tree.values())),
        )

    def _read_tree(self, location: str) -> Tree:
        files: dict[str, File] = {}
        with open(location, "rb") as stream:
            listed, omitted = json.loads(stream.readline())
            offset = stream.tell()
            for path, size, executable in listed:
                if 0 <= size <= self._memory_left:
                    self._memory_left -= size
                    stream.seek(offset)
                    files[path] = File(stream.read(size), executable)
                else:
                    files[path] = StoredFile(location, offset, size, executable)
                offset += size
        return Tree(files, (Omission(*omission) for omission in omitted))
