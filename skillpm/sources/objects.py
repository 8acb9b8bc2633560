"""One source's git objects in the cache: packs only, so that any number of processes can add to them."""

import os
import shutil
from collections.abc import Collection, Mapping
from itertools import islice
from tempfile import mkdtemp, mkstemp
from typing import NamedTuple

from skillpm.skill import limits
from skillpm.sources.cache import make_entry
from skillpm.sources.git import Git, GitFailed, Process, make_bare

_MAX_LISTING_BYTES = 96 * 2**20
_MAX_READ_BYTES = 4 * 2**30


class Entry(NamedTuple):
    mode: str
    id: str


class Blob(NamedTuple):
    """Where a file's bytes lie in a scratch file."""

    location: str
    offset: int
    size: int


class ObjectStore:
    def __init__(self, git_dir: str, scratch: str, label: str) -> None:
        self._git_dir = git_dir
        self._scratch = scratch
        self._label = label
        self.is_empty = not os.path.isdir(git_dir)
        self.git = Git(git_dir)
        make_entry(git_dir, make_bare)
        os.utime(git_dir)

    def clear(self) -> None:
        """Forget everything, after damage."""
        try:
            os.rename(self._git_dir, os.path.join(mkdtemp(dir=self._scratch), "damaged"))
        except OSError:
            shutil.rmtree(self._git_dir, ignore_errors=True)
        make_bare(self._git_dir)

    def entries(self, commit: str) -> dict[str, Entry] | None:
        """Every file and folder of the commit by path, or None if they are not all here."""
        with Process(self.git, ["ls-tree", "-r", "-t", "-z", f"{commit}^{{commit}}"]) as process:
            # In pieces, because one read would reserve the whole limit for each source.
            pieces = iter(lambda: process.stdout.read(2**20), b"")
            listed = b"".join(islice(pieces, _MAX_LISTING_BYTES >> 20))
            if len(listed) == _MAX_LISTING_BYTES or listed.count(0) > limits.MAX_SOURCE_FILES:
                raise limits.too_large(self._label, f"{limits.MAX_SOURCE_FILES:,} files")
            try:
                process.finish()
            except GitFailed:
                return None
        lines = (line.partition("\t") for line in listed.decode(errors="surrogateescape").split("\0")[:-1])
        return {path: Entry(about[:6], about[-40:]) for about, _, path in lines}

    def sizes(self, ids: Collection[str]) -> dict[str, int]:
        """The size of each blob that is here."""
        listed = self.git.run("cat-file", "--batch-check", "--buffer", stdin=_lines(ids))
        rows = (line.split() for line in listed.decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}

    def read(self, sizes: Mapping[str, int]) -> dict[str, Blob]:
        """Unpack the blobs to disk. One past the limit has only its size, by which it is refused."""
        wanted = {blob: size for blob, size in sizes.items() if size <= limits.MAX_FILE_BYTES}
        if sum(wanted.values()) > _MAX_READ_BYTES:
            raise limits.too_large(self._label, f"{_MAX_READ_BYTES >> 30} GiB at once")
        descriptor, location = mkstemp(dir=self._scratch)
        with open(descriptor, "wb") as spool:
            self.git.run("cat-file", "--batch", "--buffer", stdin=_lines(wanted), into=spool)
        blobs = {blob: Blob(os.devnull, 0, size) for blob, size in sizes.items()}
        offset = 0
        for blob, size in wanted.items():
            offset += len(f"{blob} blob {size}\n")
            blobs[blob] = Blob(location, offset, size)
            offset += size + 1
        if os.path.getsize(location) != offset:
            raise GitFailed("objects in the cache could not be read back")
        return blobs


def _lines(ids: Collection[str]) -> bytes:
    return "".join(f"{each}\n" for each in ids).encode()
