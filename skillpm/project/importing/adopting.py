"""What `import` wants: the skills that are here, as they are, pinned to where they came from."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.parallel import side_by_side
from skillpm.project.adding import Addition, entry_for
from skillpm.project.importing import npx
from skillpm.project.importing.claims import EVERY_SKILL, Broken, Claim, Found, Skipped
from skillpm.project.importing.edits import changed_paths, with_edits
from skillpm.project.importing.finding import sifted
from skillpm.project.importing.matching import Basis
from skillpm.project.importing.places import Layout, Places
from skillpm.project.importing.tracing import Trace, every_skill, traces
from skillpm.project.manifest import Manifest
from skillpm.project.project import Project
from skillpm.project.resolve import with_picks
from skillpm.project.stopped import failed
from skillpm.project.targets import Slot
from skillpm.project.wanted import Wanted, as_it_is
from skillpm.skill.folder import read_folder, walk
from skillpm.skill.model import definition_in, renamed
from skillpm.skill.paths import USE_ARTIFACTS
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher

_REGROWN = ("__pycache__", ".DS_Store")


class Adoption(NamedTuple):
    claim: Claim
    basis: Basis
    edits: list[str]
    """The files in which what stays installed differs from the pin."""


class Selection(NamedTuple):
    claims: list[Claim]
    skipped: list[Skipped]
    broken: list[Broken]


def selected(
    project: Project,
    fetcher: Fetcher,
    found: Sequence[Found],
    names: Collection[str],
    left_out: Collection[str],
) -> Selection:
    """Of `found`, what is not yet managed: all of it, or `names`, but never `left_out`."""
    places = _places(project, found)
    whole = [each for each in found if isinstance(each, Claim) and each.name == EVERY_SKILL]
    listed = [each for each in found if each not in whole]
    outcomes = side_by_side(lambda claim: every_skill(project, fetcher, places, claim), whole)
    for claim, outcome in zip(whole, outcomes, strict=True):
        listed += [Broken(claim.source.text, outcome)] if isinstance(outcome, SkillpmError) else outcome
    known = {each.name for each in listed}
    for name in (*names, *left_out):
        if name not in known:
            hint = f"{did_you_mean(name, known)}`skill import --dry-run` shows what there is."
            raise SkillpmError(f"no other tool has installed a skill named {name!r}", hint)
    chosen = (each for each in listed if each.name not in left_out and (not names or each.name in names))
    verdicts = list(sifted(project, places, chosen))
    return Selection(
        [each for each in verdicts if isinstance(each, Claim)],
        [each for each in verdicts if isinstance(each, Skipped)],
        [each for each in verdicts if isinstance(each, Broken)],
    )


def with_imported(
    project: Project, fetcher: Fetcher, selection: Selection, dependencies: bool
) -> tuple[Wanted, dict[str, Adoption]]:
    claims = {claim.name: claim for claim in selection.claims if claim.name not in project.pins}
    places = _places(project, claims.values())
    errors = {each.name: each.error for each in selection.broken}
    layouts: dict[str, Layout] = {}
    copies: dict[str, dict[Slot, Tree]] = {}
    by_source: dict[str, list[Claim]] = {}
    for name, claim in claims.items():
        try:
            layouts[name] = places.layout(name, claim.folders)
            copies[name] = {s: read_folder(s.path) for s in layouts[name].slots if _is_copy(s.path)}
            by_source.setdefault(claim.source.remote, []).append(claim)
        except SkillpmError as error:
            errors[name] = error
    on_disk = {name: list(trees.values()) for name, trees in copies.items()}
    traced: dict[str, Trace] = {}
    outcomes = side_by_side(lambda group: traces(project, fetcher, group, on_disk), by_source.values())
    for group, outcome in zip(by_source.values(), outcomes, strict=True):
        for claim in group:
            result = outcome if isinstance(outcome, SkillpmError) else outcome[claim.name]
            if isinstance(result, SkillpmError):
                errors[claim.name] = result
            else:
                traced[claim.name] = result
    if errors:
        raise failed(errors, project.pins)

    wanted = as_it_is(project)._replace(manifest=_manifest(project, traced, layouts, dependencies))
    wanted = with_picks(project, wanted, [trace.pick for trace in traced.values()], fetcher.reporter)
    overrides: dict[Slot, Tree | None] = {}
    adoptions = {}
    for name, claim in claims.items():
        changes, edits = _settled(wanted, claim, layouts[name], copies[name])
        overrides |= changes
        basis = traced[name].basis
        is_same = basis is Basis.CURRENT and copies[name] and not edits
        adoptions[name] = Adoption(claim, Basis.IDENTICAL if is_same else basis, edits)
    return wanted._replace(overrides=overrides), adoptions


def _places(project: Project, found: Iterable[Found]) -> Places:
    return Places(project, sorted({f for each in found if isinstance(each, Claim) for f in each.folders}))


def _is_copy(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _manifest(
    project: Project, traced: Mapping[str, Trace], layouts: Mapping[str, Layout], dependencies: bool
) -> Manifest:
    """Each skill stays with the agents that have it. A new manifest takes the commonest choice."""
    manifest = project.manifest
    if traced and manifest.agents is None and not manifest.entries:
        choices = Counter(layout.targets for layout in layouts.values() if layout.targets)
        manifest = manifest._replace(
            agents=max(choices, key=choices.__getitem__, default=project.fallback_agents)
        )
    usual = manifest.agents if manifest.agents is not None else project.fallback_agents
    entries = dict(manifest.entries)
    for name, trace in traced.items():
        targets, _, is_linked = layouts[name]
        entry = entry_for(project, trace.pick, Addition(link=is_linked, dependencies=dependencies))
        entries[name] = entry._replace(agents=targets if targets and set(targets) != set(usual) else None)
    return manifest._replace(entries=entries)


def _settled(
    wanted: Wanted, claim: Claim, layout: Layout, copies: Mapping[Slot, Tree]
) -> tuple[dict[Slot, Tree | None], list[str]]:
    """What each slot is to hold, where None is what it holds now; and the files that are edited."""
    upstream, pin = wanted.trees[claim.name], wanted.pins[claim.name]

    def as_installed(tree: Tree) -> Tree:
        return renamed(tree, pin.name) if pin.skill and definition_in(tree) else tree

    overrides: dict[Slot, Tree | None] = {}
    edits: set[str] = set()
    for slot, copy in copies.items():
        if not pin.commit and Path(claim.source.url, pin.path).resolve() == slot.path:
            continue
        is_only_behind = not pin.digest and claim.fingerprint == npx.folder_hash(copy)
        edited = upstream if is_only_behind else with_edits(upstream, copy, claim)
        result = as_installed(edited)
        if (result.digest, result.executables) == (copy.digest, copy.executables) and not copy.omitted:
            overrides[slot] = None
        elif _holds_more(slot.path, copy, upstream):
            overrides[slot], result = None, copy
        else:
            overrides[slot] = result
        edits.update(changed_paths(as_installed(upstream), result))
    # A link to anywhere else is not read and is in the way, as it would be for `add`.
    held = {slot.path: overrides.get(slot) or copy for slot, copy in copies.items()}
    for slot in layout.slots:
        if slot not in copies and (layout.is_linked or slot.path.resolve() in held):
            overrides[slot] = None if layout.is_linked else held[slot.path.resolve()]
    return overrides, sorted(edits)


def _holds_more(folder: Path, copy: Tree, upstream: Tree) -> bool:
    """Whether a fresh copy would lack something that the skill may need, such as `node_modules` or a link."""
    for path, _ in walk(str(folder), USE_ARTIFACTS | {".git"}):
        is_known = path in copy or any(f"{other}/".startswith(f"{path}/") for other in upstream)
        if not is_known and os.path.basename(path) not in _REGROWN:
            return True
    return False
