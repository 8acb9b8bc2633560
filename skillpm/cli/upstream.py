"""What `outdated`, `diff` and `update` share: which skills are meant, and how their sources are described."""

from collections.abc import Collection, Iterable
from pathlib import Path

import click

from skillpm.cli.console import console
from skillpm.project.installing import require_project
from skillpm.project.lifecycle.upstream import Check, skills_to_check
from skillpm.project.project import Project, load_project
from skillpm.project.removing import skills_meant
from skillpm.project.scope import find_scope
from skillpm.project.wanted import reachable

# `npx skills` needs this to leave the global skills alone, which here is the default.
project_only = click.option("-p", "--project", is_flag=True, hidden=True, expose_value=False)


def open_project(is_global: bool) -> Project:
    project = load_project(find_scope(is_global), console())
    require_project(project)
    return project


def skills_named(project: Project, texts: Iterable[str], skipped: Collection[str] = ()) -> list[str]:
    names = {name for text in texts if text != "*" for name in skills_meant(project, text)}
    left_out = set(map(project.named, skipped))
    left_out |= reachable(left_out, project.pins) - project.manifest.entries.keys()
    return [name for name in skills_to_check(project, names) if name not in left_out]


def installed_paths(project: Project) -> dict[str, Path]:
    """One folder of each skill that is installed."""
    return {slot.name: slot.path for slot in reversed([*project.state.receipts])}


def print_surprises(checks: Iterable[Check]) -> None:
    for check in checks:
        pin, pick = check.pin, check.pick
        if check.tag_moved_to:
            console().warn(
                f"{pin.name}: the tag {pin.ref} of {pin.as_source().text} has moved "
                f"from {pin.commit[:7]} to {check.tag_moved_to[:7]}"
            )
        if pick and check.has_moved:
            console().note(f"{pin.name} has moved from {pin.path or '.'} to {pick.skill.path or '.'}.")
        if pick and pick.skill.name != (pin.skill or pin.name):
            console().note(f"{pin.name} is now called {pick.skill.name} upstream, and keeps its name here.")


def all_is_current(count: str, offline: bool) -> str:
    if offline:
        return f"Nothing newer is in the cache for {count}; the sources were not asked."
    return f"Checked {count}: up to date."
