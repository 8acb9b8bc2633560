"""Which commit an installed skill came from."""

import heapq
from collections.abc import Iterable, Iterator
from enum import StrEnum
from hashlib import sha1
from typing import NamedTuple

from skillpm.project.importing import npx
from skillpm.project.importing.claims import Claim
from skillpm.project.importing.edits import changed_lines, changed_paths, was_left_out, with_edits
from skillpm.project.importing.history import Version, commits_changing, versions
from skillpm.skill import limits
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import definition_in
from skillpm.skill.tree import StoredFile, Tree
from skillpm.sources.repository import Repository
from skillpm.sources.revisions import tags_of

# Bounds on what is downloaded and read to compare contents, the likeliest versions first.
_MAX_COMPARED = 300
_MAX_BLOBS = 5000
_MAX_COMPARED_BYTES = 256 * 2**20
_MAX_WITH_LINKS = 30
_LINK = "120000"


class Basis(StrEnum):
    """Why a commit was chosen."""

    IDENTICAL = "identical"
    """It holds what is on disk."""
    RECORDED = "recorded"
    """The other tool's commit or hash names it."""
    NEAREST = "nearest"
    """Of all versions, it differs least from what is on disk."""
    CURRENT = "current"
    """It is what the source offers now; nothing points to another."""


class Match(NamedTuple):
    commit: str
    basis: Basis


def match(repository: Repository, tip: str, folder: str, claim: Claim, installed: Tree | None) -> Match:
    """`tip` is the commit that the claim's ref leads to now. `claim.commit`, if any, is known to be sound."""
    likely = claim.commit or tip
    listing = repository.listing(likely)
    if definition_in(listing.modes, folder):
        if installed is not None and _holds(listing, folder, claim, installed):
            return Match(likely, Basis.IDENTICAL)
        if installed is None and (claim.commit or _is_recorded(claim, listing.tree(folder))):
            return Match(likely, Basis.RECORDED)
    if installed is None and not claim.fingerprint:
        return Match(tip, Basis.CURRENT)

    # Without a ref it may be any release: gh erases the refs in the lock that it shares.
    others = [] if claim.source.ref else list(tags_of(repository).values())
    tips = list(dict.fromkeys([likely, tip, *others]))
    git = repository.with_history(tips, trees=True)
    best = _best(
        _loaded(repository, _likeliest(versions(git, tips, folder), claim, installed)), claim, installed
    )
    if best is None:
        return Match(tip, Basis.CURRENT)
    listing = repository.listing(best.commit)
    if installed is None or best.basis is not Basis.IDENTICAL or _holds(listing, folder, claim, installed):
        return best
    # The folder itself matches, so what differs is something outside it that a link leads to.
    linked = [listing.resolve(path) for path in listing.under(folder) if listing.modes[path] is Mode.LINK]
    for commit in commits_changing(git, tips, [folder, *filter(None, linked)])[:_MAX_WITH_LINKS]:
        if _holds(repository.listing(commit), folder, claim, installed):
            return Match(commit, Basis.IDENTICAL)
    return best._replace(basis=Basis.NEAREST)


def _holds(listing: Listing, folder: str, claim: Claim, installed: Tree) -> bool:
    upstream = listing.tree(folder)
    return not changed_paths(upstream, with_edits(upstream, installed, claim))


def _best(candidates: Iterable[tuple[Version, Tree]], claim: Claim, installed: Tree | None) -> Match | None:
    """The disk counts for more than a record, which may be stale, and a record for more than a guess."""
    best: tuple[tuple[bool, bool, int], Match] | None = None
    for version, upstream in candidates:
        recorded = version.commit == claim.commit or _is_recorded(claim, upstream, version.tree_id)
        if installed is None:
            if recorded:
                return Match(version.commit, Basis.RECORDED)
            continue
        distance = changed_lines(upstream, with_edits(upstream, _without_links(installed, version), claim))
        rank = (distance > 0, not recorded, distance)
        if best is None or rank < best[0]:
            basis = Basis.IDENTICAL if not distance else Basis.RECORDED if recorded else Basis.NEAREST
            best = rank, Match(version.commit, basis)
        if not distance and (recorded or not claim.fingerprint):
            break
    return best and best[1]


def _is_recorded(claim: Claim, upstream: Tree, tree_id: str = "") -> bool:
    if len(claim.fingerprint) == len(tree_id):
        return bool(tree_id) and claim.fingerprint == tree_id
    return len(claim.fingerprint) == 64 and claim.fingerprint == npx.folder_hash(upstream)


def _likeliest(history: Iterable[Version], claim: Claim, installed: Tree | None) -> list[Version]:
    """Ranked by object ids, which needs no file of any version."""
    on_disk = {path: _blob_ids(file.read()) for path, file in (installed or {}).items()}

    def differing_files(version: Version) -> int:
        if version.commit == claim.commit or version.tree_id == claim.fingerprint:
            return -1
        if installed is None:
            return 0
        return len(on_disk.keys() - version.entries.keys()) + sum(
            entry.id not in on_disk[path] if path in on_disk else not was_left_out(path, claim)
            for path, entry in version.entries.items()
        )

    skills = (version for version in history if definition_in(version.entries))
    return heapq.nsmallest(_MAX_COMPARED, skills, key=differing_files)


def _blob_ids(data: bytes) -> set[str]:
    """A checkout may have converted the line ends."""
    forms = {data, data.replace(b"\r\n", b"\n")}
    return {sha1(b"blob %d\0%s" % (len(form), form), usedforsecurity=False).hexdigest() for form in forms}


def _loaded(repository: Repository, candidates: list[Version]) -> Iterator[tuple[Version, Tree]]:
    """The regular files of each, from one request."""
    ids: set[str] = set()
    regular = []
    for version in candidates:
        if len(ids) > _MAX_BLOBS:
            break
        regular.append(
            {path: entry for path, entry in version.entries.items() if entry.mode.startswith("100")}
        )
        ids.update(entry.id for entry in regular[-1].values())
    blobs = repository.blobs(ids)
    read = 0
    for version, entries in zip(candidates, regular, strict=False):
        tree = Tree({path: StoredFile(*blobs[entry.id], False) for path, entry in entries.items()})
        if all(file.size <= limits.MAX_FILE_BYTES for file in tree.values()):
            yield version, tree
            read += tree.size
        if read > _MAX_COMPARED_BYTES:
            return


def _without_links(installed: Tree, version: Version) -> Tree:
    """What a link led to lies outside the folder, so it cannot tell the folder's versions apart."""
    links = tuple(f"{path}/" for path, entry in version.entries.items() if entry.mode == _LINK)
    if not links:
        return installed
    return Tree({path: file for path, file in installed.items() if not f"{path}/".startswith(links)})
