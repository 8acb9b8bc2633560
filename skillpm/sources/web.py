"""A web address as a listing: a site's index of skills, an archive, or one SKILL.md."""

import hashlib
import posixpath
import re
import threading
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from tempfile import mkstemp
from urllib.parse import unquote, urlsplit

from skillpm.errors import CheckFailed, SkillpmError, did_you_mean
from skillpm.parallel import side_by_side
from skillpm.reporter import Reporter
from skillpm.skill import limits
from skillpm.skill.listing import Listing, LoadedListing, Mode
from skillpm.skill.paths import folder_name, join
from skillpm.skill.tree import File, StoredFile, Tree
from skillpm.sources.archive import is_archive, read_archive
from skillpm.sources.forges import is_download
from skillpm.sources.http import Http, StatusError
from skillpm.sources.spec import Source
from skillpm.sources.wellknown import DEFINITION, INDEX_FOLDERS, MAX_INDEX_BYTES, Download, Entry, parse_index

MAX_DOWNLOAD_BYTES = 256 * 2**20
MAX_SITE_BYTES = 2 * 2**30

_AT_ONCE = 8
_INSIDE_AN_INDEX = re.compile(
    r"(.*/\.well-known/(?:agent-)?skills)(?:/index\.json|/([^/.]+)(?:/SKILL\.md)?)?/?"
)
_FRONTMATTER = re.compile(rb"(\xef\xbb\xbf)?\s*---")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<(!doctype|html|head|\?xml)|\{)", re.IGNORECASE)
_OTHER_FILES = re.compile(r"(?<![\w/.-])(?:\./)?(?:scripts|references|assets)/[\w./-]*\w")


class NotAWebSource(SkillpmError):
    """The address has no index and is no download. It may still be a git repository."""

    def __init__(self, source: Source, details: Iterable[str]) -> None:
        hint = "Give a site that publishes an index of skills, an archive, a SKILL.md or a git repository."
        super().__init__(f"there are no skills at {source.text}", hint, details)


def open_web(source: Source, scratch: Path, reporter: Reporter) -> Listing:
    """The listing can be read for as long as `scratch` lasts."""
    reporter.status(f"Downloading {source.text}")
    url = urlsplit(source.url)
    inside = _INSIDE_AN_INDEX.fullmatch(url.path)
    folders = [f"{url.path.rstrip('/')}/{folder}" for folder in INDEX_FOLDERS if not is_download(url)]
    misses = []
    with Http() as http:
        for folder in [inside[1]] if inside else folders:
            address = url._replace(path=f"{folder}/index.json", query="").geturl()
            try:
                reply = http.get(address, MAX_INDEX_BYTES)
            except StatusError as error:
                misses.append(_missed(error))
                continue
            if (entries := parse_index(reply.body, reply.url, reporter)) is not None:
                if inside and inside[2]:
                    entries = _only(unquote(inside[2]), entries, address)
                return SiteListing(source.text, entries, scratch, reporter)
            misses.append(f"{address} is not an index")
        try:
            download = _saved(http, Download(source.url), MAX_DOWNLOAD_BYTES, scratch)
        except StatusError as error:
            if is_download(url):
                raise
            raise NotAWebSource(source, [*misses, _missed(error)]) from None
    if listing := _as_listing(source, download, scratch, reporter):
        return listing
    problem = f"{source.text} is neither an archive nor a SKILL.md"
    if is_download(url):
        raise SkillpmError(problem, "If it is a web page about the file, use its raw or download link.")
    raise NotAWebSource(source, [*misses, problem])


def _missed(error: StatusError) -> str:
    """A server in trouble must not look like one that has no such page."""
    if error.is_passing:
        raise error
    return error.message


def _only(name: str, entries: Mapping[str, Entry], index_url: str) -> dict[str, Entry]:
    folder = folder_name(name)
    if folder not in entries:
        hint = f"{did_you_mean(name, entries)}`--list` on the site shows what it offers."
        raise SkillpmError(f"{index_url} lists no skill named {name!r}", hint)
    return {folder: entries[folder]}


def _saved(http: Http, download: Download, limit: int, scratch: Path) -> Path:
    descriptor, location = mkstemp(dir=scratch)
    with open(descriptor, "w+b") as stream:
        http.download(download.url, stream, limit)
        stream.seek(0)
        if (
            download.digest
            and download.digest != f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()}"
        ):
            raise CheckFailed(
                f"{download.url.partition('?')[0]} does not match the digest in the site's index",
                "The file or the index was changed. Try again later, or tell the site's owner.",
            )
    return Path(location)


def _whole(path: Path) -> File:
    return StoredFile(str(path), 0, path.stat().st_size, False)


def _as_listing(source: Source, download: Path, scratch: Path, reporter: Reporter) -> Listing | None:
    url = urlsplit(source.url)
    folder, name = posixpath.split(unquote(url.path).rstrip("/"))
    with download.open("rb") as stream:
        start = stream.read(512)
    is_definition = name.lower() == DEFINITION.lower()
    name = posixpath.basename(folder) if is_definition else re.sub(r"(\.tar)?\.[a-z]+$", "", name)
    name = name or url.hostname or ""
    if is_archive(start):
        return read_archive(download, source.text, name, scratch)
    if not _FRONTMATTER.match(start) and (not is_definition or not start or _WEB_PAGE.match(start)):
        return None
    listing = LoadedListing(source.text, name, {DEFINITION: _whole(download)})
    if other := _OTHER_FILES.search(listing.tree("")[DEFINITION].text()):
        reporter.warn(
            f"{source.text} is one file but refers to {other[0]}; add its repository for the whole skill"
        )
    return listing


class SiteListing(Listing):
    """Each skill is a folder that shows only its SKILL.md, and is downloaded when it is read."""

    def __init__(self, label: str, entries: Mapping[str, Entry], scratch: Path, reporter: Reporter) -> None:
        self.label = self.name = label
        self.modes = {join(folder, DEFINITION): Mode.FILE for folder in entries}
        self._entries = entries
        self._scratch = scratch
        self._reporter = reporter
        self._saved: dict[Download, Path] = {}
        self._archives: dict[Download, Listing] = {}
        self._room = MAX_SITE_BYTES
        self._lock = threading.RLock()

    def prefetch(self, paths: Collection[str]) -> None:
        self._download(self._entry(path).files[DEFINITION] for path in paths if path in self.modes)

    def load(self, paths: Collection[str]) -> dict[str, File]:
        self.prefetch(paths)
        return {path: self._definition(self._entry(path)) for path in paths}

    def trees(self, folders: Iterable[str]) -> dict[str, Tree]:
        entries = {folder: self._entries.get(folder) for folder in folders}
        self._download(one for entry in entries.values() if entry for one in entry.files.values())
        # Each skill is a listing of its own, so that no link in one archive can reach another.
        return {
            folder: self._skill(entry).tree("") if entry else Tree({}) for folder, entry in entries.items()
        }

    def _entry(self, path: str) -> Entry:
        return self._entries[path.partition("/")[0]]

    def _definition(self, entry: Entry) -> File:
        download = entry.files[DEFINITION]
        return (
            self._skill(entry).tree("")[DEFINITION] if download.is_archive else _whole(self._saved[download])
        )

    def _skill(self, entry: Entry) -> Listing:
        label, download = f"{entry.name} at {self.label}", entry.files[DEFINITION]
        if not download.is_archive:
            return LoadedListing(
                label, entry.name, {p: _whole(self._saved[d]) for p, d in entry.files.items()}
            )
        with self._lock:
            if download not in self._archives:
                listing = read_archive(self._saved[download], label, entry.name, self._scratch)
                _check_published_archive(listing)
                self._use(listing.tree("").size)
                self._archives[download] = listing
            return self._archives[download]

    def _download(self, downloads: Iterable[Download]) -> None:
        with self._lock:
            absent = [download for download in dict.fromkeys(downloads) if download not in self._saved]
            if not absent:
                return
            self._reporter.status(f"Downloading {self.label}")
            failures: list[SkillpmError] = []
            counting = threading.Lock()

            def save(download: Download) -> None:
                if failures:
                    return
                limit = MAX_DOWNLOAD_BYTES if download.is_archive else limits.MAX_FILE_BYTES
                try:
                    path = _saved(http, download, limit, self._scratch)
                    with counting:
                        self._use(path.stat().st_size)
                        self._saved[download] = path
                except SkillpmError as error:
                    failures.append(error)

            with Http() as http:
                side_by_side(save, absent, _AT_ONCE)
            if failures:
                raise failures[0]

    def _use(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise limits.too_large(self.label, f"{MAX_SITE_BYTES >> 30} GiB at once")


def _check_published_archive(listing: Listing) -> None:
    hint = "Tell the site's owner."
    for path, mode in listing.modes.items():
        if mode is Mode.LINK and listing.resolve(path) is None:
            raise SkillpmError(
                f"the archive {listing.label} holds {path!r}, a link that leaves it or loops", hint
            )
    if DEFINITION not in listing.tree(""):
        raise SkillpmError(f"the archive {listing.label} has no {DEFINITION} at its root", hint)
