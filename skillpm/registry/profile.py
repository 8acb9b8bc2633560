"""What there is to know about a source's skills before installing them, read from the source itself."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from skillpm.audit.auditor import Auditor
from skillpm.audit.report import Report
from skillpm.registry.advisories import Advisories, Advisory
from skillpm.registry.licences import licences_of
from skillpm.skill.model import Skill
from skillpm.skill.needs import Needs, needs_of
from skillpm.skill.paths import join
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.spec import Origin


class Profile(NamedTuple):
    skill: Skill
    tree: Tree
    report: Report
    license: str | None
    versions: tuple[str, ...]
    """The tags that a version range chooses among, the newest first."""
    needs: Needs
    """Its `siblings` are only those that exist in the source."""
    advisories: tuple[Advisory, ...]


def profiles_of(fetcher: Fetcher, snapshot: Snapshot, skills: Sequence[Skill]) -> list[Profile]:
    listing = snapshot.listing
    trees = listing.trees(skill.path for skill in skills)
    auditor, advisories, tags = Auditor(fetcher.cache), Advisories.load(), _tags(fetcher, snapshot)
    profiles = []
    read = [(skill, trees[skill.path]) for skill in skills]
    for (skill, tree), licence in zip(read, licences_of(listing, read), strict=True):
        needs = needs_of(skill, tree)
        reached = ((sibling, listing.resolve(join(skill.path, sibling.path))) for sibling in needs.siblings)
        siblings = tuple(
            sibling for sibling, at in reached if at and (at in listing.modes or listing.under(at))
        )
        profiles.append(
            Profile(
                skill,
                tree,
                auditor.audit(tree),
                licence,
                _versions(tags, skill),
                needs._replace(siblings=siblings),
                tuple(advisories.matching(snapshot.source.url, snapshot.commit, tree.digest)),
            )
        )
    return profiles


def _tags(fetcher: Fetcher, snapshot: Snapshot) -> list[str]:
    if snapshot.source.origin is not Origin.GIT:
        return []
    from skillpm.sources.repository import TAGS

    # With HEAD, an offline run gives the tags that it has seen, and does not fail for want of any.
    refs = fetcher.repository(snapshot.source).refs(["HEAD", TAGS]).commits
    return [name.removeprefix(TAGS) for name in refs if name.startswith(TAGS)]


def _versions(tags: list[str], skill: Skill) -> tuple[str, ...]:
    from skillpm.sources.versions import releases

    return tuple(
        release.tag for release in reversed(releases(tags, {skill.name, posixpath.basename(skill.path)}))
    )
