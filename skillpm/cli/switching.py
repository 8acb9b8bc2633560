"""`enable` and `disable`, which differ only in the direction."""

from collections.abc import Collection

import click

from skillpm.cli import output
from skillpm.cli.changing import consent_from, run_change
from skillpm.cli.console import console
from skillpm.cli.outcome import print_outcome, statuses
from skillpm.project.installing import require_project
from skillpm.project.lifecycle.switching import with_switched
from skillpm.project.plan import Fate, Options
from skillpm.project.project import Project, load_project
from skillpm.project.removing import skills_meant
from skillpm.project.scope import find_scope
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


def switch(
    enabled: bool,
    texts: Collection[str],
    everything: bool,
    is_global: bool,
    yes: bool,
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
    allow: Collection[str] = (),
) -> None:
    if everything == bool(texts):
        raise click.UsageError("Give names or --all.")
    project = load_project(find_scope(is_global), console())
    require_project(project)

    def meant(project: Project) -> list[str]:
        named = {name for text in texts for name in skills_meant(project, text)}
        return sorted(project.manifest.entries if everything else named)

    consent = consent_from(allow, may_ask=not (yes or dry_run))
    with Fetcher(Cache(), console(), offline) as fetcher:
        outcome = run_change(
            project,
            lambda project: with_switched(project, meant(project), enabled, console()),
            fetcher,
            Options(force, dry_run, keep_edits=True, consent=consent),
        )
        print_outcome(outcome, as_json, dry_run)
    plan = outcome.plan
    for name in sorted({step.slot.name for step in plan.steps if step.fate is Fate.PARKED}):
        console().note(f"Your edits of {name} are kept, and come back with `skill enable {name}`.")
    status_of = statuses(plan)
    for name in () if as_json else meant(plan.project):
        if status_of[name] in ("unchanged", "modified"):
            output.line(output.style(name, bold=True), f" is already {'enabled' if enabled else 'disabled'}")
