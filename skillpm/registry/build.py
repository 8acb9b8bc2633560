"""Building an index from a list of sources."""

from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from skillpm.audit import capabilities
from skillpm.audit.auditor import Auditor, ruleset_version
from skillpm.errors import SkillpmError
from skillpm.folders import write_atomically
from skillpm.registry.advisories import parse_advisories
from skillpm.registry.entries import MAX_TEXT, Entry, Shard, dump_shard, parse_shard, shard_hash
from skillpm.registry.layout import Listed, dump_manifest, parse_manifest
from skillpm.registry.licences import licences_of
from skillpm.registry.local import ADVISORIES, MANIFEST
from skillpm.registry.source_list import Wanted
from skillpm.registry.terms import terms_of, topics_of
from skillpm.reporter import Reporter
from skillpm.skill.discovery import discover
from skillpm.skill.model import Skill
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.spec import Origin, Source
from skillpm.tables import read_text

# Raise it when entries would come out differently from the same files, so that all are derived again.
_RECIPE = "2"
_SIDE_BY_SIDE = 8
_NO_ADVISORIES = (
    "# Each [[advisory]] withdraws one `digest`, `commit` or `source`, and gives a `reason` and a `link`.\n"
)


class Change(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    FAILED = "failed"
    REMOVED = "removed"


class Outcome(NamedTuple):
    source: str
    change: Change
    skills: int
    """How many the index now has from it; a source that failed keeps those of the last build."""
    error: SkillpmError | None = None


class _Built(NamedTuple):
    outcome: Outcome
    listed: Listed | None
    data: bytes | None = None
    """The shard's new bytes, if it has changed."""


class Builder(NamedTuple):
    folder: Path
    fetcher: Fetcher
    auditor: Auditor
    reporter: Reporter
    with_descriptions: Callable[[Source], bool]

    def build(self, sources: Mapping[str, Wanted], advisories_from: Path) -> list[Outcome]:
        """Nothing is written until every source has been tried, and then only what has changed."""
        before = {listed.file: listed for listed in self._earlier_manifest()}
        advisories = self._advisories(advisories_from)
        pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
        try:
            built = list(pool.map(lambda file: self._one(file, sources[file], before.get(file)), sources))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        for _, listed, data in built:
            if listed and data:
                write_atomically(self.folder / listed.file, data)
        self._write(ADVISORIES, advisories.encode())
        self._write(MANIFEST, dump_manifest(listed for _, listed, _ in built if listed))
        dropped = [listed for file, listed in before.items() if file not in sources]
        for listed in dropped:
            (self.folder / listed.file).unlink(missing_ok=True)
        return [one.outcome for one in built] + [Outcome(one.source, Change.REMOVED, 0) for one in dropped]

    def _earlier_manifest(self) -> list[Listed]:
        path = self.folder / MANIFEST
        text = read_text(path)
        try:
            return [] if text is None else parse_manifest(text, str(path))
        except SkillpmError as error:
            hint = (
                "It would be overwritten. Delete it to build afresh, or choose another folder with --output."
            )
            raise SkillpmError(error.message, hint) from None

    def _advisories(self, beside_list: Path) -> str:
        for path in (beside_list / ADVISORIES, self.folder / ADVISORIES):
            if (text := read_text(path)) is not None:
                parse_advisories(text, str(path), "")
                return text
        return _NO_ADVISORIES

    def _write(self, file: str, data: bytes) -> None:
        """An untouched file keeps its date, from which static hosts answer conditional requests."""
        path = self.folder / file
        if not path.is_file() or path.read_bytes() != data:
            write_atomically(path, data)

    def _one(self, file: str, wanted: Wanted, before: Listed | None) -> _Built:
        source = wanted.source
        earlier = self._earlier_shard(before) if before else None
        try:
            shard = self._shard(wanted, earlier)
            data = dump_shard(shard)
            listed = Listed(shard.source, len(shard.entries), file, shard_hash(data.decode()))
            # One entry that readers would refuse must cost its own source, not the whole index.
            parse_shard(data.decode(), f"the entries of {source.text}", listed)
        except (SkillpmError, OSError) as failure:
            error = failure if isinstance(failure, SkillpmError) else SkillpmError(str(failure))
            kept = before if earlier else None
            return _Built(Outcome(source.text, Change.FAILED, kept.skills if kept else 0, error), kept)
        finally:
            # A long list would otherwise hold a connection open for each source.
            self.fetcher.hang_up(source)
        if earlier and listed == before:
            return _Built(Outcome(source.text, Change.UNCHANGED, listed.skills), listed)
        change = Change.UPDATED if before else Change.ADDED
        return _Built(Outcome(source.text, change, listed.skills), listed, data)

    def _earlier_shard(self, listed: Listed) -> Shard | None:
        with suppress(SkillpmError):
            return parse_shard(read_text(self.folder / listed.file) or "", listed.file, listed)
        return None

    def _shard(self, wanted: Wanted, earlier: Shard | None) -> Shard:
        source, left_out = wanted
        self.reporter.status(f"Indexing {source.text}")
        snapshot = self.fetcher.open(source)
        described = self.with_descriptions(source)
        head = Shard(
            source=snapshot.source.url,
            ref=snapshot.source.ref,
            commit=snapshot.commit or None,
            ruleset=ruleset_version(),
            recipe=" ".join(
                [_RECIPE, *["+descriptions"] * described, *(f"!{name}" for name in sorted(left_out))]
            ),
            entries=(),
        )
        if earlier and head.commit and earlier._replace(entries=()) == head:
            return earlier
        return head._replace(entries=tuple(self._entries(snapshot, head, left_out, described)))

    def _entries(
        self, snapshot: Snapshot, head: Shard, left_out: frozenset[str], described: bool
    ) -> list[Entry]:
        listing = snapshot.listing
        offered = discover(listing, snapshot.base, with_files=not left_out).skills
        skills = [skill for skill in offered if skill.name not in left_out]
        for name in sorted(left_out.difference(skill.name for skill in offered)):
            self.reporter.warn(f"{listing.label} has no skill named {name!r} to leave out")
        namesakes = Counter(skill.name for skill in skills)
        # A broken connection fails here, and so is not taken for a fault of one skill below.
        listing.prefetch([path for skill in skills for path in listing.under(skill.path)])
        read = []
        for skill in skills:
            try:
                read.append((skill, listing.tree(skill.path)))
            except SkillpmError as error:
                # A site sends each skill by itself, so there this may be the connection after all.
                if snapshot.source.origin is Origin.WEB:
                    raise
                self.reporter.warn(f"left out {skill.name}: {error.message}")
        if not read:
            hint = "Check the source with `skill add SOURCE --list`, or take it off the list."
            raise SkillpmError(f"{listing.label} has no skill that can be installed", hint)
        return [
            self._entry(
                skill, tree, head, licence, namesakes[skill.name] > 1 or bool(snapshot.base), described
            )
            for (skill, tree), licence in zip(read, licences_of(listing, read), strict=True)
        ]

    def _entry(
        self, skill: Skill, tree: Tree, head: Shard, licence: str | None, by_path: bool, described: bool
    ) -> Entry:
        report = self.auditor.audit(tree)
        return Entry(
            name=skill.name,
            source=head.source,
            ref=head.ref,
            commit=head.commit,
            ruleset=head.ruleset,
            path=skill.path,
            by_path=by_path,
            digest=tree.digest,
            license=licence,
            size=tree.size,
            files=len(tree),
            verdict=report.verdict(),
            capabilities=capabilities.summary(report),
            terms=terms_of(skill),
            topics=topics_of(skill),
            description=skill.description[:MAX_TEXT] if described else None,
        )
