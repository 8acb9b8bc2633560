"""Telling a user's edits from what another tool changed as it installed."""

from collections import Counter

from skillpm.project.importing import apm, gh, npx
from skillpm.project.importing.claims import Claim, Tool
from skillpm.skill.paths import is_use_artifact
from skillpm.skill.tree import File, Tree


def with_edits(upstream: Tree, installed: Tree, claim: Claim) -> Tree:
    """`upstream` with the user's changes and none of the tool's."""
    # dotagents leaves a link as a link into its own cache, which is not followed.
    unread = tuple(f"{omission.path}/" for omission in installed.omitted)
    files = {
        path: file
        for path, file in upstream.items()
        if path not in installed and (was_left_out(path, claim) or f"{path}/".startswith(unread))
    }
    for path, file in installed.items():
        original = upstream.get(path)
        if original is None:
            files[path] = file
        elif _is_same(path, file, original):
            files[path] = original
        else:
            # gh drops execute bits.
            files[path] = File(file.read(), file.executable or original.executable)
    return Tree(files, upstream.omitted)


def was_left_out(path: str, claim: Claim) -> bool:
    if is_use_artifact(path):
        return True
    if claim.delivered is not None:
        return path not in claim.delivered
    return claim.tool is Tool.SKILLS and npx.is_left_out(path)


def changed_paths(upstream: Tree, edited: Tree) -> list[str]:
    return sorted(
        path for path in {*upstream, *edited} if upstream.hashes.get(path) != edited.hashes.get(path)
    )


def changed_lines(upstream: Tree, edited: Tree) -> int:
    """Lines that only one side has. Their order is ignored, which keeps this linear."""
    total = 0
    for path in changed_paths(upstream, edited):
        lines = Counter(upstream[path].read().splitlines() if path in upstream else ())
        lines.subtract(edited[path].read().splitlines() if path in edited else ())
        total += 1 + sum(map(abs, lines.values()))
    return total


def _is_same(path: str, installed: File, upstream: File) -> bool:
    return (
        installed.hash == upstream.hash
        or (path == "SKILL.md" and gh.is_rewritten(installed, upstream))
        or (path.endswith(".md") and apm.is_rewritten(installed, upstream))
    )
