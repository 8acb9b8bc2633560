from pathlib import Path
from typing import NamedTuple

import click

from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.cli.outcome import description_at, pin_json, pin_label
from skillpm.project.inventory import installed_skills, skill_at
from skillpm.project.lock import Pin
from skillpm.project.project import Project, look_at
from skillpm.project.scope import scope_to_read
from skillpm.project.targets import Folders, named_targets
from skillpm.project.verify import verify

_COLOURS = {"ok": "green", "disabled": None, "unmanaged": None}


class Row(NamedTuple):
    name: str
    status: str
    pin: Pin | None
    agents: list[str]
    paths: list[Path]


@click.command("list", cls=options.TakesLists)
@options.agents("Only the skills in this agent's folder.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "prompt", "tools"], case_sensitive=False),
    default="text",
    help="`prompt` is a catalogue for an agent without skill support; `tools` are OpenAI-style schemas.",
)
@options.global_
@click.option("--offline", is_flag=True, hidden=True, expose_value=False)
@options.json
@options.verbosity
def command(agents: tuple[str, ...], form: str, is_global: bool, as_json: bool) -> None:
    """List the skills in the agents' folders, whether skillpm manages them or not.

    \b
    Examples:
      skill list
      skill list --global --agent claude-code
    """
    scope = scope_to_read(is_global)
    rows = look_at(scope, console(), _rows)
    if agents:
        folders = set(Folders(scope, ()).of(named_targets(scope, agents)))
        narrowed = (
            row._replace(paths=[path for path in row.paths if path.parent in folders]) for row in rows
        )
        rows = [row for row in narrowed if row.paths]
    if as_json or form == "json":
        output.print_json({"skills": [_as_json(row, scope.is_global) for row in rows]})
    elif form != "text":
        _print_for_a_model(rows, form)
    elif rows:
        output.table(map(_cells, rows), header=("name", "status", "source", "version", "agents"))
    else:
        console().note(f"No {'global ' * scope.is_global}skills yet. `skill search WORDS` finds some.")


def _rows(project: Project) -> list[Row]:
    rows = [
        Row(health.name, health.status, health.pin, sorted(health.targets), list(health.paths))
        for health in verify(project, thorough=False)
    ]
    managed = {path for row in rows for path in row.paths} | {slot.path for slot in project.state.receipts}
    unmanaged: dict[str, Row] = {}
    for skill in installed_skills(project):
        if skill.path not in managed:
            row = unmanaged.setdefault(skill.name, Row(skill.name, "unmanaged", None, [], []))
            row.agents.append(skill.agents[0] if skill.agents else project.scope.shown(skill.path.parent))
            row.paths.append(skill.path)
    return sorted([*rows, *unmanaged.values()], key=lambda row: row.name)


def _cells(row: Row) -> tuple[object, ...]:
    pin = row.pin
    needed_by = f" (for {', '.join(pin.required_by)})" if pin and pin.required_by else ""
    return (
        output.style(row.name, bold=True),
        output.style(row.status, _COLOURS.get(row.status, "yellow")),
        pin.as_source().text if pin else "-",
        pin_label(pin) if pin else "-",
        (", ".join(row.agents) or "-") + needed_by,
    )


def _as_json(row: Row, is_global: bool) -> dict[str, object]:
    path = next(iter(row.paths), None)
    return {
        "name": row.name,
        "description": description_at(path),
        "path": path,
        "paths": row.paths,
        "status": row.status,
        "managed": row.status != "unmanaged",
        "scope": "global" if is_global else "project",
        "agents": row.agents,
        **pin_json(row.pin),
        "capabilities": row.pin.capabilities if row.pin else None,
    }


def _print_for_a_model(rows: list[Row], form: str) -> None:
    skills = [(skill, row.paths[0]) for row in rows if row.paths and (skill := skill_at(row.paths[0]))]
    if form == "prompt":
        from skillpm.authoring.catalogue import prompt_catalogue

        output.block(prompt_catalogue(skills))
    else:
        from skillpm.runtime.schemas import tool_schemas

        output.print_json(tool_schemas(skill for skill, _ in skills))
