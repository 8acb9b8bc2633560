"""A source of any kind as a listing. Nothing that reaches the network is imported before it is needed."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.reporter import Reporter
from skillpm.skill.folder import FolderListing
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import DEFINITIONS
from skillpm.sources.cache import Cache, make_entry
from skillpm.sources.spec import Origin, Source

if TYPE_CHECKING:
    from skillpm.sources.repository import Repository


class Snapshot(NamedTuple):
    """A source at one moment. Its files can be read until the fetcher is closed."""

    source: Source
    """With `at` and `ref_and_path` settled."""
    listing: Listing
    base: str = ""
    """The folder of the listing that the source names."""
    ref: str = ""
    commit: str = ""


class Fetcher:
    """Safe to use from several threads."""

    def __init__(self, cache: Cache, reporter: Reporter, offline: bool = False) -> None:
        self.cache = cache
        self.reporter = reporter
        self.offline = offline
        self._repositories: dict[str, Repository] = {}
        self._listings: dict[str, Listing] = {}
        self._scratch: str | None = None
        self._lock = threading.RLock()

    def __enter__(self) -> "Fetcher":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._repositories and error:
            from skillpm.sources.git import Process

            Process.stop_all()
        self.hang_up()
        if self._scratch:
            import shutil

            shutil.rmtree(self._scratch, ignore_errors=True)

    def hang_up(self, source: Source | None = None) -> None:
        """Close the connection to one source, or to all. What has been read stays readable."""
        for remote, repository in list(self._repositories.items()):
            if source is None or remote == source.remote:
                repository.close()

    @property
    def scratch(self) -> str:
        """A folder that lasts as long as this fetcher."""
        with self._lock:
            if self._scratch is None:
                scratch = os.path.join(self.cache.root, "tmp", os.urandom(8).hex())
                make_entry(scratch, os.makedirs)
                self._scratch = scratch
            return self._scratch

    def repository(self, source: Source) -> "Repository":
        from skillpm.sources.repository import Repository

        with self._lock:
            if source.remote not in self._repositories:
                repository = Repository(source, self.cache, self.scratch, self.reporter, self.offline)
                self._repositories[source.remote] = repository
            return self._repositories[source.remote]

    def open(self, source: Source, commit: str = "") -> Snapshot:
        """The source as it is now, or at a `commit` that has been pinned before."""
        if source.origin is Origin.FOLDER:
            snapshot = self._open_folder(source)
        elif source.origin is Origin.WEB:
            snapshot = self._open_web(source)
        else:
            snapshot = self._open_git(source, commit)
        return snapshot._replace(base=_folder_in(snapshot.listing, snapshot.source.path))

    def _open_git(self, source: Source, commit: str) -> Snapshot:
        from skillpm.sources.revisions import revision_of, settled

        repository = self.repository(source)
        source = settled(repository, source)
        ref, commit = (source.ref or "", commit) if commit else revision_of(repository, source)
        return Snapshot(source, repository.listing(commit), ref=ref, commit=commit)

    def _open_folder(self, source: Source) -> Snapshot:
        folder = Path(source.url)
        if folder.name in DEFINITIONS and folder.is_file():
            folder = folder.parent
            source = source._replace(url=str(folder))
        if not folder.is_dir():
            raise SkillpmError(f"there is no folder {source.text}", "Check the path.")
        key = os.path.realpath(folder)
        if key not in self._listings:
            self._listings[key] = FolderListing(folder)
        return Snapshot(source, self._listings[key])

    def _open_web(self, source: Source) -> Snapshot:
        if self.offline:
            raise SkillpmError(f"{source.text} is not in the cache", "Run it once without --offline.")
        from skillpm.sources.web import NotAWebSource, open_web

        try:
            if source.url not in self._listings:
                self._listings[source.url] = open_web(source, Path(self.scratch), self.reporter)
        except NotAWebSource as neither:
            try:
                return self._open_git(source.as_git(), "")
            except SkillpmError as error:
                raise SkillpmError(neither.message, neither.hint, [*neither.details, error.message]) from None
        return Snapshot(source._replace(ref=None), self._listings[source.url])


def _folder_in(listing: Listing, path: str) -> str:
    folder = listing.resolve(path)
    if folder is None or (folder and not listing.under(folder)):
        for module, mode in listing.modes.items():
            if mode is Mode.SUBMODULE and f"{folder}/".startswith(f"{module}/"):
                hint = "Add the submodule's own repository; .gitmodules has its URL."
                raise SkillpmError(f"{module} in {listing.label} is a git submodule", hint)
        folders = {
            name.rpartition("/")[0] for name in listing.modes if name.rpartition("/")[2] in DEFINITIONS
        }
        hint = did_you_mean(path, folders) + "`--list` on the source without the path shows what it offers."
        raise SkillpmError(f"{listing.label} has no folder {path}", hint)
    return folder
