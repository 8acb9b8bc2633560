"""Workflow commands, which GitHub Actions shows as annotations on the changed lines."""

from collections.abc import Sequence

import click

from skillpm.cli import output
from skillpm.cli.formats import Checked, repository_root

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def print_annotations(skills: Sequence[Checked]) -> None:
    root = repository_root()
    for skill in skills:
        for finding in skill.report.findings:
            title = f"{finding.rule} ({finding.severity}{', approved' if finding.approved else ''})"
            properties = {
                "file": skill.file(finding, root),
                "line": str(max(finding.line, 1)),
                "title": title,
            }
            named = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
            text = "%0A".join(
                _data(part) for part in (finding.message, finding.excerpt, finding.advice) if part
            )
            # Not `output.line`, whose job is to keep a line from being a command.
            click.echo(f"::{_COMMANDS[skill.level(finding)]} {named}::{text}")


def _data(text: str) -> str:
    """Line ends are already spelt out by `clean`. The runner also obeys `##[` anywhere in a line."""
    return output.clean(text).replace("%", "%25").replace("##[", "#\\#[")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
