"""The results of `audit` and `lint` in each output format."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import click

from skillpm.audit.report import Finding, Report, Severity
from skillpm.cli.completion import rule_ids
from skillpm.cli.options import F
from skillpm.skill.paths import join


class Checked(NamedTuple):
    """One skill's result."""

    name: str
    description: str
    path: Path
    """Absolute for a skill on this machine; else its folder in the source."""
    report: Report
    fail_on: Severity
    extra: Mapping[str, Any] = {}
    """More fields for its JSON."""

    def folder(self, root: Path) -> str:
        """Its path as seen from `root`, where it lies below that; empty for `root` itself."""
        path = self.path.relative_to(root) if self.path.is_relative_to(root) else self.path
        return path.as_posix() if path.parts else ""

    def file(self, finding: Finding, root: Path) -> str:
        return join(self.folder(root), finding.file)

    def level(self, finding: Finding) -> str:
        """`error` for what fails the check, else `warning` or `note`."""
        if finding.approved:
            return "note"
        return (
            "error"
            if finding.severity >= self.fail_on
            else "note"
            if finding.severity is Severity.LOW
            else "warning"
        )


def repository_root() -> Path:
    """What code hosts resolve the paths of annotations against."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def chosen_format(format_: str | None, as_json: bool) -> str:
    if as_json and format_ not in (None, "json"):
        raise click.UsageError(f"--json and --format {format_} cannot both be met.")
    return "json" if as_json else format_ or "text"


format_option = click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "sarif", "github"], case_sensitive=False),
    help="Text, JSON, SARIF 2.1.0 or GitHub annotations.",
)
explain_option = click.option(
    "--explain", metavar="RULE", shell_complete=rule_ids, help="Describe a rule, or with `all` list them."
)


def fail_on_option(help_text: str) -> Callable[[F], F]:
    return click.option(
        "--fail-on",
        type=click.Choice([str(severity) for severity in Severity], case_sensitive=False),
        callback=lambda _context, _parameter, name: name and Severity[name.upper()],
        help=help_text,
    )
