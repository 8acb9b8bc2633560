import click

from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.cli.outcome import description_at, pin_json
from skillpm.errors import CheckFailed
from skillpm.project.installing import require_project
from skillpm.project.project import look_at
from skillpm.project.scope import find_scope
from skillpm.project.targets import Slot
from skillpm.project.verify import Health, shadow_warnings, verify


@click.command("verify")
@options.global_
@click.option("--offline", is_flag=True, hidden=True, expose_value=False)
@options.json
@options.verbosity
def command(is_global: bool, as_json: bool) -> None:
    """Check that manifest, lock and folders agree, byte for byte. Needs no network.

    \b
    Example:
      skill verify
    """
    project, healths = look_at(find_scope(is_global), console(), lambda found: (found, verify(found)))
    require_project(project)
    slots = {Slot(path.parent, path.name) for health in healths for path in health.paths}
    for warning in shadow_warnings(project, slots):
        console().warn(warning)
    faulty = [health for health in healths if health.problems]
    if as_json:
        output.print_json({"skills": [_as_json(health) for health in healths]})
    elif not faulty:
        output.line(output.style("Verified", "green", bold=True), f" {output.count(len(healths), 'skill')}.")
    for health in () if as_json else faulty:
        for status, message, path, files in health.problems:
            subject = project.scope.shown(path) if path else health.name
            reason = "" if message == f"is {status}" else f" {message}"
            output.line(output.style(status.ljust(9), "red", bold=True), subject, reason)
            for file in files:
                output.line(" " * 11, file)
    if faulty:
        hint = "`skill install` restores and pins; with --force it also replaces edits, after a backup."
        raise CheckFailed(f"{len(faulty)} of {output.count(len(healths), 'skill')} failed the check", hint)


def _as_json(health: Health) -> dict[str, object]:
    path = next(iter(health.paths), None)
    return {
        "name": health.name,
        "description": description_at(path),
        "path": path,
        "paths": health.paths,
        "status": health.status,
        **pin_json(health.pin),
        "problems": [problem._asdict() for problem in health.problems],
    }
