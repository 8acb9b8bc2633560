"""One commit as a listing that downloads only what is read."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from skillpm.skill import limits
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.tree import File, StoredFile
from skillpm.sources.objects import Blob, Entry

if TYPE_CHECKING:
    from skillpm.sources.repository import Repository

_MODES = {"120000": Mode.LINK, "160000": Mode.SUBMODULE}
_FOLDER = "040000"
# Most of a large download is media, and most of the audit is text. A listing has no sizes, so names must do.
_MEDIA = re.compile(r"(?i)\.(?:[ot]tf|woff2?|png|jpe?g|gif|webp|pdf|mp[34]|wav|mov|webm)$")
_FILES_WORTH_A_HEAD_START = 64


class GitListing(Listing):
    def __init__(self, repository: "Repository", entries: dict[str, Entry]) -> None:
        self._repository = repository
        self.entries = entries
        self.label = repository.source.text
        self.name = posixpath.basename(repository.source.key.replace(":", "/"))
        self.modes = {
            path: _MODES.get(entry.mode, Mode.FILE)
            for path, entry in entries.items()
            if entry.mode != _FOLDER
        }

    def prefetch(self, paths: Collection[str]) -> None:
        ids = {
            path: self.entries[path].id for path in paths if self.modes.get(path) in (Mode.FILE, Mode.LINK)
        }
        media = {blob for path, blob in ids.items() if _MEDIA.search(path)}
        if len(ids) - len(media) >= _FILES_WORTH_A_HEAD_START:
            self._repository.fetch_aside(media)
        self._repository.blobs(blob for blob in ids.values() if not self._repository.is_coming(blob))

    def batches(self, folders: Collection[str]) -> list[Collection[str]]:
        paths = {folder: self.under(folder)[: limits.MAX_FILES] for folder in folders}
        self.prefetch([path for found in paths.values() for path in found])
        is_coming = self._repository.is_coming
        later = [
            folder for folder in paths if any(is_coming(self.entries[path].id) for path in paths[folder])
        ]
        return [batch for batch in (paths.keys() - later, later) if batch]

    def load(self, paths: Collection[str]) -> dict[str, File]:
        blobs = self._blobs(paths)
        entries = ((path, self.entries[path]) for path in paths)
        return {path: StoredFile(*blobs[entry.id], entry.mode == "100755") for path, entry in entries}

    def fingerprint(self, folder: str) -> object:
        """Without a download, and comparable between commits, unless a link leads out of the folder."""
        if folder not in self.entries or self.entries[folder].mode != _FOLDER or self._has_links(folder):
            return super().fingerprint(folder)
        return self.entries[folder].id

    def _has_links(self, folder: str) -> bool:
        return any(link.startswith(folder + "/") for link in self._links)

    @cached_property
    def _links(self) -> list[str]:
        return [path for path, mode in self.modes.items() if mode is Mode.LINK]

    def _blobs(self, paths: Iterable[str]) -> dict[str, Blob]:
        return self._repository.blobs(self.entries[path].id for path in paths)
