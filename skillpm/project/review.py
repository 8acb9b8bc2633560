"""What a change to `skills.toml` newly permits, so that no approval slips past a reviewer."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.approvals import Approval
from skillpm.project.manifest import Manifest, parse_manifest
from skillpm.project.policy import Policy
from skillpm.project.scope import MANIFEST, Scope
from skillpm.sources.git import Git, GitFailed


class Permitted(NamedTuple):
    approvals: tuple[Approval, ...]
    """Each with the `skill` that it is for."""
    policy: tuple[str, ...]
    """Each way in which the policy is looser."""


def newly_permitted(old: Manifest, new: Manifest) -> Permitted:
    added = _approvals(new) - _approvals(old)
    approvals = sorted(added, key=lambda approval: (approval.skill, *approval))
    return Permitted(tuple(approvals), tuple(_loosenings(old.policy, new.policy)))


def manifest_at(scope: Scope, ref: str) -> Manifest:
    """The project's manifest at `ref` of its own repository; an empty one if it had none."""

    def git(*arguments: str) -> bytes:
        return Git().run("-C", str(scope.root), *arguments)

    try:
        commit = git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
        if not git("ls-tree", commit, "--", MANIFEST):
            return Manifest({})
        data = git("cat-file", "blob", f"{commit}:./{MANIFEST}")
    except GitFailed as failure:
        hint = (
            "Name a branch, tag or commit of this project's repository. In a shallow clone, fetch it first."
        )
        raise SkillpmError(f"cannot read {MANIFEST} at {ref}", hint, failure.details) from None
    return parse_manifest(data.decode(errors="replace"), f"{MANIFEST} at {ref}")


def _approvals(manifest: Manifest) -> set[Approval]:
    entries = manifest.entries.values()
    return {one._replace(skill=one.skill or entry.name) for entry in entries for one in entry.allow}


def _loosenings(old: Policy, new: Policy) -> Iterator[str]:
    """A pattern counts unless another plainly covers it: a reviewer would rather hear once too often."""
    if new.fail_on > old.fail_on:
        yield f"`fail_on` rises from {old.fail_on} to {new.fail_on}"
    for denied in old.deny:
        kind = denied.partition(":")[0]
        is_literal = set(denied).isdisjoint("*?[")
        if not any(
            p in (denied, kind, f"{kind}:*") or (is_literal and fnmatchcase(denied, p)) for p in new.deny
        ):
            yield f"`deny` no longer has {denied}"
    for allowed in old.sources:
        if not new.sources:
            yield "`sources` is gone, so every source is allowed"
        for pattern in (pattern for patterns in new.sources for pattern in patterns):
            if not any(_covers(earlier, pattern) for earlier in allowed):
                yield f"`sources` now allows {pattern}"


def _covers(earlier: str, pattern: str) -> bool:
    earlier, pattern = (text.lower().rstrip("/") for text in (earlier, pattern))
    parent = earlier.removesuffix("/*")
    # `local` is not a GitHub owner, and after `@` or `:` a pattern may name another host.
    is_below = (
        pattern.startswith(f"{parent}/")
        and parent != "local"
        and not {"@", ":"} & set(pattern[len(parent) :])
    )
    return earlier in ("*", pattern) or is_below
