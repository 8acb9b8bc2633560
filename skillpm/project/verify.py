"""Whether manifest, lock and folders agree. Reads only, and needs no network."""

import os
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.agents import all_agents
from skillpm.project.contents import Contents
from skillpm.project.installing import every_skill, lock_drift
from skillpm.project.lock import Pin
from skillpm.project.project import Project
from skillpm.project.scope import global_scope
from skillpm.project.survey import Placement, Standing, Survey
from skillpm.project.targets import Slot
from skillpm.project.wanted import as_it_is
from skillpm.reporter import Reporter
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


class Problem(NamedTuple):
    status: str
    """`stale` (the lock), `missing`, `modified`, `outdated` (a clean copy of another pin) or `extra`."""
    message: str
    path: Path | None = None
    files: tuple[str, ...] = ()


class Health(NamedTuple):
    name: str
    pin: Pin | None
    targets: frozenset[str]
    paths: tuple[Path, ...]
    problems: tuple[Problem, ...]

    @property
    def status(self) -> str:
        return self.problems[0].status if self.problems else "ok" if self.targets else "disabled"


def verify(project: Project, thorough: bool = True) -> list[Health]:
    """Every managed skill, by name. Without `thorough`, unchanged file times are believed."""
    drift = lock_drift(project)
    healths = []
    with Fetcher(Cache(), Reporter(), offline=True) as fetcher:
        survey = Survey(project, as_it_is(project), Contents(project, fetcher), thorough)
        for name in sorted(every_skill(project)):
            pin = project.pins.get(name)
            problems = [Problem("stale", drift[name])] if name in drift else []
            try:
                placements = survey.placements(name)
            except SkillpmError as error:
                if pin is None or pin.digest:
                    raise
                placements = []
                problems.append(Problem("missing", f"cannot be read at its source: {error.message}"))
            problems += filter(None, (_problem(survey, pin, placement) for placement in placements))
            paths = tuple(placement.slot.path for placement in placements if placement.wanted)
            if pin or problems:
                healths.append(
                    Health(name, pin, survey.targets.get(name, frozenset()), paths, tuple(problems))
                )
    return healths


def shadow_warnings(project: Project, installed: Container[Slot]) -> list[str]:
    """Claude Code prefers the user's skill to the project's, and Codex offers both."""
    warnings = []
    for agent_id, effect in (("claude-code", "uses that one instead"), ("codex", "offers both")):
        agent = all_agents()[agent_id]
        mine, ours = agent.folder(global_scope()), agent.folder(project.scope)
        if project.scope.is_global or mine is None or ours is None or not mine.is_dir():
            continue
        for name in sorted(os.listdir(mine)) if agent.is_present(project.scope) else ():
            slot = Slot(ours.resolve(), name)
            if (
                slot in installed
                and (mine / name).is_dir()
                and (mine / name).resolve() != slot.path.resolve()
            ):
                warnings.append(
                    f"the global skill {mine / name} shadows the locked {name}: {agent.name} {effect}"
                )
    return warnings


def _problem(survey: Survey, pin: Pin | None, placement: Placement) -> Problem | None:
    standing, path = placement.standing, placement.slot.path
    if placement.wanted is None or pin is None:
        return (
            None
            if standing is Standing.EMPTY
            else Problem("extra", "is installed, and no longer wanted", path)
        )
    if standing is Standing.EMPTY:
        return Problem("missing", "is missing", path)
    if standing is Standing.CLEAN:
        return Problem(
            "outdated", "does not have the locked digest" if pin.digest else "is behind its source", path
        )
    if standing is not Standing.CURRENT:
        return Problem("modified", "is modified", path, tuple(survey.edits(placement)))
    if placement.is_unconfirmed(pin):
        return Problem("outdated", "was installed from another commit or source than the locked one", path)
    return None
