"""Which commit a source's ref, range or page URL means."""

import posixpath
import re
from typing import NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.skill.discovery import discover
from skillpm.skill.paths import folder_name
from skillpm.sources.repository import BRANCHES, TAGS, Repository
from skillpm.sources.spec import Source
from skillpm.sources.transport import OBJECT_ID


class Revision(NamedTuple):
    ref: str
    commit: str


def settled(repository: Repository, source: Source) -> Source:
    """`source` with the parts that only its refs can tell apart put in their places."""
    if source.ref_and_path:
        return _split(repository, source, source.ref_and_path)
    at = source.at
    if at is None:
        return source
    from skillpm.sources.versions import is_range

    source = source._replace(at=None)
    repository.refs()
    if _named(repository, at) or OBJECT_ID.fullmatch(at.lower()):
        if not source.skill and not is_range(at) and _has_skill(repository, source, at):
            raise SkillpmError(
                f"{source.text} has both a ref and a skill named {at!r}",
                f"Write `{source.text}#{at}` for the ref, or `{source.text} --skill {at}` for the skill.",
            )
        return source._replace(ref=at)
    return source._replace(version=at) if source.skill or is_range(at) else source._replace(skill=at)


def revision_of(repository: Repository, source: Source) -> Revision:
    if source.version:
        return _newest_allowed(repository, source, source.version)
    if source.ref in (None, "HEAD"):
        refs = repository.refs(["HEAD"])
        if "HEAD" not in refs.commits:
            raise SkillpmError(f"{source.text} has no default branch", f"Name one, as in {source.text}#main.")
        return Revision(refs.default_branch or "HEAD", refs.commits["HEAD"])
    assert source.ref
    if OBJECT_ID.fullmatch(commit := source.ref.lower()):
        if not repository.is_published(commit):
            raise SkillpmError(
                f"the commit {commit} is on no branch or tag of {source.text}",
                "Check the commit. If it is a fork's, add the fork under its own name.",
            )
        return Revision(commit, commit)
    if found := _named(repository, source.ref):
        return Revision(source.ref, found)
    names = [name.split("/", 2)[2] for name in repository.refs().commits if name != "HEAD"]
    hint = did_you_mean(source.ref, names) + f"`git ls-remote {source.remote}` lists them."
    if re.fullmatch("[0-9a-f]{6,39}", commit):
        hint = "Give a commit in full, with all 40 digits."
    raise SkillpmError(f"{source.text} has no branch or tag named {source.ref!r}", hint)


def newest_revision(repository: Repository, source: Source, allowed: Revision) -> Revision:
    """Beyond a version lies the last release; beyond a commit or another tag, the default branch."""
    if not source.version and source.ref in (None, "HEAD"):
        return allowed
    tags = tags_of(repository)
    if allowed.ref not in tags and allowed.ref != allowed.commit:
        return allowed
    from skillpm.sources.versions import newest, releases

    candidates = releases(tags, tag_names(source))
    if held := next((release for release in candidates if release.tag == allowed.ref), None):
        latest = newest(candidates) or held
        return Revision(latest.tag, tags[latest.tag]) if latest.version > held.version else allowed
    refs = repository.refs(["HEAD"])
    return (
        Revision(refs.default_branch or "HEAD", refs.commits["HEAD"]) if "HEAD" in refs.commits else allowed
    )


def tags_of(repository: Repository) -> dict[str, str]:
    # With HEAD, the cache can tell a repository without tags from one that it has never seen.
    commits = repository.refs(["HEAD", TAGS]).commits
    return {name.removeprefix(TAGS): commit for name, commit in commits.items() if name.startswith(TAGS)}


def tag_names(source: Source) -> set[str]:
    """The names that a skill's own tags may start with."""
    return {posixpath.basename(name) for name in (source.skill, source.path) if name}


def _named(repository: Repository, ref: str) -> str | None:
    """As in git, a tag comes before a branch of the same name."""
    names = [ref] if ref.startswith((TAGS, BRANCHES)) else [TAGS + ref, BRANCHES + ref]
    commits = repository.refs(names).commits
    return next((commits[name] for name in names if name in commits), None)


def _newest_allowed(repository: Repository, source: Source, wanted: str) -> Revision:
    from skillpm.sources.versions import newest, releases

    tags = tags_of(repository)
    candidates = releases(tags, tag_names(source))
    if release := newest(candidates, wanted):
        return Revision(release.tag, tags[release.tag])
    known = [release.tag for release in candidates] or sorted(tags)
    hint = f"Its latest tags are {', '.join(known[-5:])}." if known else "It has no tags; follow a branch."
    if known and not candidates:
        hint += " If they belong to single skills, name the skill with --skill."
    raise SkillpmError(f"{source.text} has no version that matches {wanted}", hint)


def _split(repository: Repository, source: Source, ref_and_path: str) -> Source:
    """The ref is the longest branch or tag that the text starts with."""
    parts = ref_and_path.removeprefix(BRANCHES).removeprefix(TAGS).split("/")
    commits = repository.refs([TAGS + parts[0], BRANCHES + parts[0]]).commits
    refs = ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
    ref = next((ref for ref in refs if TAGS + ref in commits or BRANCHES + ref in commits), parts[0])
    path = "/".join(parts[ref.count("/") + 1 :])
    return source._replace(ref=None if ref == "HEAD" else ref, path=path, ref_and_path=None)


def _has_skill(repository: Repository, source: Source, name: str) -> bool:
    head = repository.refs(["HEAD"]).commits.get("HEAD")
    skills = discover(repository.listing(head), source.path).skills if head else ()
    return any(folder_name(name) in (skill.name, posixpath.basename(skill.path)) for skill in skills)
