from pathlib import Path
from typing import Any

import click

from skillpm.cli import options, output
from skillpm.cli.completion import skill_names
from skillpm.cli.console import console
from skillpm.cli.outcome import description_at, pin_json, pin_label
from skillpm.cli.upstream import (
    all_is_current,
    installed_paths,
    open_project,
    print_surprises,
    project_only,
    skills_named,
)
from skillpm.project.lifecycle.following import Gone
from skillpm.project.lifecycle.upstream import Check, check_all
from skillpm.project.stopped import combined
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.revisions import Revision

_COLOURS = {"outdated": "yellow", "held back": "cyan", "gone": "red", "error": "red"}


@click.command("outdated")
@click.argument("texts", metavar="[NAME|SOURCE]...", nargs=-1, shell_complete=skill_names)
@click.option("--exit-code", is_flag=True, help="Exit 1 if a skill is outdated.")
@options.global_
@project_only
@options.yes
@options.offline
@options.json
@options.verbosity
def command(
    texts: tuple[str, ...], exit_code: bool, is_global: bool, yes: bool, offline: bool, as_json: bool
) -> None:
    """Show which skills have changed upstream. Changes nothing.

    \b
    Examples:
      skill outdated
      skill outdated --exit-code --json
    """
    project = open_project(is_global)
    with Fetcher(Cache(), console(), offline) as fetcher:
        checks = check_all(project, fetcher, skills_named(project, texts), newest=True)
    console().clear()
    print_surprises(checks)
    errors = [check.error for check in checks if check.error]
    if as_json:
        paths = installed_paths(project)
        skills = [_as_json(check, paths.get(check.pin.name)) for check in checks]
        output.print_json({"skills": skills, "offline": offline})
    else:
        shown = [check for check in checks if _status(check) != "current" or console().verbosity > 0]
        output.table(map(_row, shown), ("Skill", "Current", "Allowed", "Newest", "Status", "Source"))
        if any(check.is_outdated for check in checks):
            console().note("`skill diff` shows the changes, and `skill update` takes them.")
        elif not errors and not any(check.has_newer for check in checks):
            output.line(all_is_current(output.count(len(checks), "skill"), offline))
        if any(check.has_newer for check in checks):
            console().note("For the newest, change `version` or `ref` in skills.toml, then update.")
    if errors:
        raise combined(errors)
    if exit_code and any(check.is_outdated for check in checks):
        click.get_current_context().exit(1)


def _status(check: Check) -> str:
    if check.error:
        return "gone" if isinstance(check.error, Gone) else "error"
    return "outdated" if check.is_outdated else "held back" if check.has_newer else "current"


def _row(check: Check) -> list[object]:
    def label(revision: Revision | None) -> str:
        return pin_label(pin._replace(ref=revision.ref, commit=revision.commit)) if revision else "-"

    pin, status = check.pin, _status(check)
    styled = output.style(status, _COLOURS.get(status))
    return [pin.name, pin_label(pin), label(check.allowed), label(check.newest), styled, pin.as_source().text]


def _as_json(check: Check, path: Path | None) -> dict[str, Any]:
    pin = check.pin
    return {
        "name": pin.name,
        "description": description_at(path),
        "path": path,
        **pin_json(pin),
        "status": _status(check),
        "outdated": None if check.error else check.is_outdated,
        "current": Revision(pin.ref, pin.commit)._asdict() if pin.commit else None,
        "allowed": check.allowed and check.allowed._asdict(),
        "newest": check.newest and check.newest._asdict(),
        "moved_to": check.pick.skill.path if check.pick and check.has_moved else None,
        "tag_moved_to": check.tag_moved_to or None,
        "error": check.error and check.error.message,
    }
