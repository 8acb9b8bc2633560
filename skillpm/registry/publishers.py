"""Reading the files of a published index: from a folder, a web address or a git repository."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from skillpm.errors import SkillpmError
from skillpm.registry.layout import MAX_FILE_BYTES, past_limit
from skillpm.registry.local import MANIFEST
from skillpm.reporter import Reporter
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.paths import join
from skillpm.sources.spec import Origin, parse_source

if TYPE_CHECKING:
    from skillpm.sources.http import Http

_SIDE_BY_SIDE = 8
_USUAL_FOLDER = "registry-index"
_NOT_AN_INDEX = "Give the folder, web address or git repository that `skill index build` wrote to."


class Published(NamedTuple):
    text: str | None
    """None if it has not changed since the validators were given."""
    validators: Sequence[str | None] = ()


class Publisher(ABC):
    @abstractmethod
    def where(self, file: str) -> str:
        """Names the file in errors."""

    @abstractmethod
    def read(self, file: str, validators: Sequence[str | None] = ()) -> Published: ...

    def read_each(self, files: Collection[str], take: Callable[[str, str], None]) -> None:
        for file in files:
            take(file, self.read(file).text or "")

    def _text(self, file: str, data: bytes) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise SkillpmError(f"{self.where(file)} is not UTF-8 text", _NOT_AN_INDEX) from None

    def _check(self, file: str, size: int | None) -> None:
        if size is None:
            raise SkillpmError(f"{self.where(file)} does not exist", _NOT_AN_INDEX)
        if size > MAX_FILE_BYTES:
            raise past_limit(self.where(file), f"{MAX_FILE_BYTES >> 20} MiB")


class _Folder(Publisher):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def where(self, file: str) -> str:
        return str(self._folder / file)

    def read(self, file: str, validators: Sequence[str | None] = ()) -> Published:
        path = self._folder / file
        self._check(file, path.stat().st_size if path.is_file() else None)
        return Published(self._text(file, path.read_bytes()))


class _Repository(Publisher):
    def __init__(self, listing: Listing, base: str) -> None:
        self._listing = listing
        usual = join(base, _USUAL_FOLDER)
        self._base = usual if join(usual, MANIFEST) in listing.modes else base

    def where(self, file: str) -> str:
        return f"{join(self._base, file)} in {self._listing.label}"

    def read(self, file: str, validators: Sequence[str | None] = ()) -> Published:
        path = join(self._base, file)
        found = self._listing.load([path] if self._listing.modes.get(path) is Mode.FILE else [])
        self._check(file, found[path].size if found else None)
        return Published(self._text(file, found[path].read()))

    def read_each(self, files: Collection[str], take: Callable[[str, str], None]) -> None:
        paths = (join(self._base, file) for file in files)
        self._listing.prefetch([path for path in paths if path in self._listing.modes])
        super().read_each(files, take)


class _Site(Publisher):
    def __init__(self, http: "Http", url: str) -> None:
        self._http = http
        self._url = url.rstrip("/")

    def where(self, file: str) -> str:
        return f"{self._url}/{file}"

    def read(self, file: str, validators: Sequence[str | None] = ()) -> Published:
        # Some hosts, such as S3, read a plus in a path as a space.
        reply = self._http.get(self.where(quote(file)), MAX_FILE_BYTES, *validators)
        if reply.unchanged:
            return Published(None, validators)
        return Published(self._text(file, reply.body), (reply.etag, reply.last_modified))

    def read_each(self, files: Collection[str], take: Callable[[str, str], None]) -> None:
        pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
        try:
            list(pool.map(lambda file: take(file, self.read(file).text or ""), files))
        finally:
            pool.shutdown(cancel_futures=True)


def location_of(text: str) -> str:
    """The spelling that is stored: it means the same from any folder and whatever `GH_HOST` is."""
    if os.path.exists(path := os.path.expanduser(text)):
        return os.path.abspath(os.path.dirname(path) if os.path.basename(path) == MANIFEST else path)
    text = text.strip().removesuffix(f"/{MANIFEST}")
    source = parse_source(text)
    if source.origin is Origin.FOLDER:
        return os.path.abspath(source.url)
    if parse_source(text, stored=True) != source:
        raise SkillpmError(f"{text!r} depends on GH_HOST", "Give the repository's full URL, ending in .git.")
    return text


@contextmanager
def publisher_at(location: str, reporter: Reporter) -> Iterator[Publisher]:
    source = parse_source(location, stored=True)
    if source.origin is Origin.FOLDER:
        yield _Folder(Path(source.url))
    elif source.origin is Origin.WEB:
        from skillpm.sources.http import Http

        with Http() as http:
            yield _Site(http, source.url)
    else:
        from skillpm.sources.cache import Cache
        from skillpm.sources.fetcher import Fetcher

        with Fetcher(Cache(), reporter, False) as fetcher:
            snapshot = fetcher.open(source)
            yield _Repository(snapshot.listing, snapshot.base)
