"""The one way in which any command changes a project."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.occupant import Occupant
from skillpm.project.plan import Options, Plan, make_plan
from skillpm.project.project import Project, read_texts
from skillpm.project.targets import Slot
from skillpm.project.wanted import Wanted
from skillpm.sources.fetcher import Fetcher


class Outcome(NamedTuple):
    plan: Plan
    backups: Mapping[Slot, Path]


def change(
    project: Project,
    propose: Callable[[Project], Wanted],
    fetcher: Fetcher,
    options: Options,
    confirm: Callable[[Plan], None] | None = None,
) -> Outcome:
    """Plan without holding the project, so that a slow server or a person holds up nobody.

    If another run or an edit gets in between, `propose` is asked again about the project as it then is.
    `confirm` sees the plan before anything is written, and raises to stop it.
    """
    plan = None
    try:
        plan = make_plan(project, propose(project), fetcher, options)
    # Another run's renames can take a folder away in the middle of reading it.
    except (SkillpmError, FileNotFoundError):
        if options.dry_run or not project.has_changed():
            raise
    if plan and (options.dry_run or (plan.is_empty and not project.has_changed())):
        return Outcome(plan, {})
    is_confirmed = bool(plan and plan.changes_skills)
    if plan and confirm and is_confirmed:
        confirm(plan)

    from skillpm.project.apply import apply
    from skillpm.project.journal import exclusive

    with exclusive(project.scope, fetcher.reporter):
        if plan is None or project.has_changed() or _has_been_edited(plan):
            project = Project(project.scope, read_texts(project.scope), options.repair)
            plan = make_plan(project, propose(project), fetcher, options)
            if confirm and plan.changes_skills and not is_confirmed:
                confirm(plan)
        fetcher.reporter.status("Installing")
        return Outcome(plan, {} if plan.is_empty else apply(plan, fetcher.reporter))


def _has_been_edited(plan: Plan) -> bool:
    return any(Occupant(step.slot.path).signature != step.seen for step in plan.steps)
