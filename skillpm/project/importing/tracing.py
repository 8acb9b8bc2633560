"""From claims to skills of a source at one commit."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.contents import open_source
from skillpm.project.importing.claims import Claim
from skillpm.project.importing.matching import Basis, match
from skillpm.project.importing.places import Places
from skillpm.project.project import Project
from skillpm.project.resolve import Pick
from skillpm.skill.discovery import discover, read_skills, select
from skillpm.skill.listing import Listing
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.revisions import tags_of


class Trace(NamedTuple):
    pick: Pick
    basis: Basis


class _Lead(NamedTuple):
    claim: Claim
    current: Snapshot
    likely: Listing


def every_skill(project: Project, fetcher: Fetcher, places: Places, claim: Claim) -> list[Claim]:
    """The claims that one for a whole source stands for. Where some are installed, only those."""
    snapshot = open_source(project, fetcher, claim.source)
    claims = []
    for skill in discover(snapshot.listing, snapshot.base).skills:
        # apm keeps the source's name for a folder.
        names = (skill.name, posixpath.basename(skill.path) or snapshot.listing.name)
        if set(names).isdisjoint(claim.excluded):
            name = next(filter(places.holds, names), skill.name)
            claims.append(claim._replace(name=name, source=claim.source._replace(path=skill.path)))
    return [each for each in claims if places.holds(each.name)] or claims


def traces(
    project: Project, fetcher: Fetcher, claims: Sequence[Claim], copies: Mapping[str, Sequence[Tree]]
) -> dict[str, Trace | SkillpmError]:
    """For claims on one source, which share requests. `copies` are what is on disk, by name."""
    results: dict[str, Trace | SkillpmError] = {}
    leads = []
    for claim in claims:
        try:
            leads.append(_lead(project, fetcher, claim))
        except SkillpmError as error:
            # If the source itself cannot be read, asking again for each skill would only multiply the wait.
            if not leads and all(other.source.ref == claim.source.ref for other in claims):
                return dict.fromkeys((other.name for other in claims), error)
            results[claim.name] = error
    for listing in {lead.likely for lead in leads}:
        sources = [lead.claim.source for lead in leads if lead.likely is listing]
        listing.prefetch([path for s in sources if not s.skill for path in listing.under(s.path)])
        with suppress(SkillpmError):
            select(listing, "", [source.skill for source in sources if source.skill])
    for lead in leads:
        try:
            results[lead.claim.name] = _trace(fetcher, lead, copies[lead.claim.name])
        except SkillpmError as error:
            results[lead.claim.name] = error
    return results


def _lead(project: Project, fetcher: Fetcher, claim: Claim) -> _Lead:
    """Another tool's lock arrives in pull requests too, so its commit is checked like any first pin."""
    current = open_source(project, fetcher, claim.source._replace(path="", skill=None))
    if not current.commit:
        return _Lead(claim, current, current.listing)
    repository = fetcher.repository(current.source)
    commit = claim.commit.lower() or (claim.tag and tags_of(repository).get(claim.tag, ""))
    if commit not in ("", current.commit) and not (len(commit) == 40 and repository.is_published(commit)):
        fetcher.reporter.warn(
            f"{claim.name}: the commit that {claim.tool} recorded, {commit[:12]}, is on no branch or tag "
            f"of {current.source.text}, and is not used"
        )
        commit = ""
    return _Lead(claim._replace(commit=commit), current, repository.listing(commit or current.commit))


def _trace(fetcher: Fetcher, lead: _Lead, copies: Sequence[Tree]) -> Trace:
    claim, snapshot, likely = lead
    source, basis = claim.source, Basis.CURRENT
    folder = select(likely, source.path, [source.skill])[0].path if source.skill else source.path
    if snapshot.commit:
        repository = fetcher.repository(snapshot.source)
        distinct: list[Tree | None] = [*{copy.digest: copy for copy in copies}.values()]
        matches = [match(repository, snapshot.commit, folder, claim, copy) for copy in distinct or [None]]
        commit, basis = min(matches, key=lambda found: list(Basis).index(found.basis))
        ref = snapshot.ref
        if source.version and commit != snapshot.commit:
            tags = [tag for tag, tagged in tags_of(repository).items() if tagged == commit]
            ref = claim.tag if claim.tag in tags else next(iter(tags), commit)
        snapshot = snapshot._replace(listing=repository.listing(commit), ref=ref, commit=commit)
    for skill in read_skills(snapshot.listing, [folder]):
        is_found_by_name = False
        with suppress(SkillpmError):
            is_found_by_name = select(snapshot.listing, "", [skill.name])[0].path == folder
        return Trace(Pick(snapshot, skill, claim.name, by_path=not is_found_by_name), basis)
    raise SkillpmError(
        f"{source.text} has no skill at {folder or 'its root'}", "Check the other tool's record of it."
    )
