"""A zip, tar or tar.gz file as a listing. No name from the archive is ever used as a path on disk."""

import gzip
import io
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkstemp
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.skill import limits
from skillpm.skill.listing import LoadedListing
from skillpm.skill.tree import File, StoredFile

# Text shrinks about tenfold and a bomb a thousandfold. Below the floor, any ratio is harmless.
MAX_RATIO = 100
RATIO_FLOOR_BYTES = 64 * 2**20

_CHUNK = 2**20
_MAX_MEMBERS = 2 * limits.MAX_FILES  # Folders are members too.
_MAX_ZIP_DIRECTORY_BYTES = 16 * 2**20
_MAX_TAR_HEADER_BYTES = 2**15
_MAX_TAR_FIELDS = 256
_ZIP_UTF8, _ZIP_ENCRYPTED = 0x800, 0x1
# What Finder adds when it compresses a folder, and a clone's history.
_NOT_CONTENT = re.compile(r"(^|/)(__MACOSX|\.DS_Store|\._[^/]*|\.git)(/|$)")
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    OverflowError,
    RecursionError,
    LookupError,
    ValueError,
)


class _Member(NamedTuple):
    name: str
    file: File | None
    """None for a folder."""
    is_link: bool = False


class _Refused(Exception):
    """Says what is wrong with the archive."""


class _Headers(io.FileIO):
    """zipfile and tarfile read a header whole and seek wherever it says, whatever it claims."""

    def __init__(self, path: Path, most: int) -> None:
        super().__init__(path)
        self._most = most
        self.size = os.path.getsize(path)

    def read(self, size: int | None = -1) -> bytes:
        if (self.size - self.tell() if size is None or size < 0 else size) > self._most:
            raise _Refused(f"has a header past the limit of {self._most:,} bytes")
        return super().read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_SET and not 0 <= offset <= self.size:
            raise EOFError("it ends before its last file does")
        return super().seek(offset, whence)


def is_archive(start: bytes) -> bool:
    """Told by the first 512 bytes, because servers' names and media types are unreliable."""
    return start.startswith((b"PK\3\4", b"PK\5\6", b"\x1f\x8b")) or start[257:262] == b"ustar"


def read_archive(archive: Path, label: str, name: str, scratch: Path) -> LoadedListing:
    """A single top folder is stripped and replaces `name`. The bytes stay in `archive` and `scratch`."""
    try:
        files, links = _collected(_members(archive, scratch))
        tops = {path.partition("/")[0] for path in files}
        if len(tops) == 1 and tops.isdisjoint(files):
            name = tops.pop()
            files = {path.partition("/")[2]: file for path, file in files.items()}
            links = {path.partition("/")[2] for path in links}
        listing = LoadedListing(label, name, files, links)
        if both := next((path for path in files if listing.under(path)), None):
            raise _Refused(f"holds {both!r} both as a folder and as a file or link")
    except _Refused as refusal:
        hint = "Ask its author for a plain zip or tar.gz of the skill's folder."
        raise SkillpmError(f"the archive {label} {refusal}", hint) from None
    except _DAMAGE as error:
        raise SkillpmError(
            f"the archive {label} is damaged: {error}", "Check the URL and try again."
        ) from None
    return listing


def _collected(members: Iterator[_Member]) -> tuple[dict[str, File], set[str]]:
    files: dict[str, File] = {}
    links = set()
    for count, member in enumerate(members):
        if count == _MAX_MEMBERS or len(files) > limits.MAX_FILES:
            raise _too_many()
        path = _relative(member.name)
        if member.file is None or _NOT_CONTENT.search(path):
            continue
        if not path:
            raise _Refused("holds a file without a name")
        # Tools disagree on which copy counts, so a reviewer could have read the other one.
        if path in files:
            raise _Refused(f"holds {path!r} twice")
        files[path] = member.file
        if member.is_link:
            links.add(path)
    return files, links


def _relative(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
        raise _Refused(f"holds the path {name!r}, which leaves it")
    return "/".join(parts)


def _members(archive: Path, scratch: Path) -> Iterator[_Member]:
    room = min(max(RATIO_FLOOR_BYTES, MAX_RATIO * archive.stat().st_size), limits.MAX_SKILL_BYTES)
    with archive.open("rb") as stream:
        start = stream.read(2)
    if start == b"PK":
        return _zip_members(archive, scratch, room)
    return _tar_members(_unzipped(archive, scratch, room) if start == b"\x1f\x8b" else archive)


def _too_many() -> _Refused:
    return _Refused(f"is past the limit of {limits.MAX_FILES:,} files")


def _too_large(room: int) -> _Refused:
    return _Refused(f"unpacks to more than {room >> 20} MiB, the limit for an archive of its size")


def _unzipped(archive: Path, scratch: Path, room: int) -> Path:
    descriptor, location = mkstemp(dir=scratch)
    with open(descriptor, "wb") as spool, gzip.open(archive) as stream:
        while chunk := stream.read(_CHUNK):
            if spool.tell() + len(chunk) > room:
                raise _too_large(room)
            spool.write(chunk)
    return Path(location)


def _tar_members(archive: Path) -> Iterator[_Member]:
    """A plain tar file holds each file's bytes in one stretch, so nothing is copied."""
    regular: dict[str, File] = {}
    with (
        _Headers(archive, _MAX_TAR_HEADER_BYTES) as stream,
        tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as tar,
    ):
        for member in tar:
            if len(member.pax_headers) > _MAX_TAR_FIELDS:
                raise _Refused(f"has a header with more than {_MAX_TAR_FIELDS} fields")
            if member.isdir():
                yield _Member(member.name, None)
            elif member.issym():
                yield _Member(member.name, File(member.linkname.encode(errors="surrogateescape")), True)
            elif member.islnk() and (same := regular.get(_relative(member.linkname))):
                yield _Member(member.name, same)
            elif member.isreg() and not member.issparse() and member.size >= 0:
                file = StoredFile(
                    str(archive), member.offset_data, member.size, bool(member.mode & stat.S_IXUSR)
                )
                regular[_relative(member.name)] = file
                yield _Member(member.name, file)
            else:
                raise _Refused(
                    f"holds {member.name!r}, which is not a regular file, a folder or a link to one"
                )
        # tarfile takes a broken or missing header for the end, which would silently lose files.
        stream.seek(tar.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it has no end marker")


def _zip_members(archive: Path, scratch: Path, room: int) -> Iterator[_Member]:
    descriptor, location = mkstemp(dir=scratch)
    with (
        open(descriptor, "wb") as spool,
        _Headers(archive, _MAX_ZIP_DIRECTORY_BYTES) as stream,
        zipfile.ZipFile(stream) as zipped,
    ):
        members = zipped.infolist()
        if len(members) > _MAX_MEMBERS:
            raise _too_many()
        # zipfile stops at the declared size, so a header that understates it gains nothing.
        if sum(member.file_size for member in members) > room:
            raise _too_large(room)
        for member in members:
            name, mode = _zip_name(member), member.external_attr >> 16
            if name.endswith("/"):
                yield _Member(name, None)
                continue
            # The other methods are inflated without a bound.
            is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & _ZIP_ENCRYPTED or not is_plain:
                raise _Refused(f"holds {name!r} encrypted, or compressed by a method other than deflate")
            offset = spool.tell()
            with zipped.open(member) as content:
                while chunk := content.read(_CHUNK):
                    spool.write(chunk)
            file = StoredFile(location, offset, spool.tell() - offset, bool(mode & stat.S_IXUSR))
            yield _Member(name, file, stat.S_ISLNK(mode))


def _zip_name(member: zipfile.ZipInfo) -> str:
    """PowerShell writes backslashes, and macOS writes UTF-8 without saying so."""
    name = member.orig_filename
    if not member.flag_bits & _ZIP_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")
