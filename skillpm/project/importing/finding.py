"""Everything that the other tools' files claim, and which of it is to be adopted."""

from collections.abc import Collection, Iterable, Iterator

from skillpm.errors import SkillpmError
from skillpm.project.importing import apm, dotagents, gh, npx
from skillpm.project.importing.claims import Broken, Claim, Found, Skipped, Tool
from skillpm.project.importing.places import Places
from skillpm.project.project import Project
from skillpm.skill.paths import folder_name, is_folder_name, path_problem

_READERS = {Tool.APM: apm.read, Tool.DOTAGENTS: dotagents.read, Tool.SKILLS: npx.read}


def find(project: Project, tools: Collection[Tool]) -> list[Found]:
    """Reads no source. Raises if there is nothing at all."""
    places, is_global = Places(project), project.scope.is_global
    found: list[Found] = []
    for tool in (tool for tool in Tool if tool in tools):
        if tool is Tool.GH:
            found += gh.read(places.skill_folders(), places.root)
        else:
            found += _READERS[tool](places.root, is_global)
    if not found:
        hint = "It looks for the files of npx skills, apm and dotagents, and for skills installed by gh."
        raise SkillpmError(
            f"found nothing to import in {places.root}",
            hint if is_global else f"{hint} For your own skills, add --global.",
        )
    return found


def sifted(project: Project, places: Places, found: Iterable[Found]) -> Iterator[Found]:
    """One claim for each skill that can be adopted, and the reason for each that cannot."""
    by_name: dict[str, list[Claim]] = {}
    for each in found:
        if isinstance(each, Claim):
            by_name.setdefault(each.name, []).append(each)
        else:
            yield each
    for name, (claim, *others) in by_name.items():
        if name in project.manifest.entries or name in project.pins:
            continue
        if "/" in name or path_problem(name):
            problem = f"the files of {claim.tool} name a skill {name!r}, which is no folder's name"
            yield Broken(name, SkillpmError(problem, "Correct the name there."))
        elif not is_folder_name(name):
            yield Skipped(name, f"is not a safe folder name; it can be added anew as {folder_name(name)}")
        elif rival := next((other for other in others if other.source.key != claim.source.key), None):
            sides = (f"from {side.source.text} by {side.tool}" for side in (claim, rival))
            problem = f"{name} is recorded {' and '.join(sides)}"
            yield Broken(name, SkillpmError(problem, "Say which tool to believe with --from."))
        elif project.scope.is_global and claim.tool is Tool.SKILLS and not places.holds(name):
            yield Skipped(name, "is not installed globally; gh lists its project installs in the same lock")
        else:
            yield claim
