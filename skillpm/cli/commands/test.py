"""`skill test`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.cli.running import complete_target, model_options, open_library
from skillpm.errors import CheckFailed, SkillpmError
from skillpm.folders import write_atomically

if TYPE_CHECKING:
    from skillpm.runtime.testing.reports import Suite

_LABELS = {"passed": ("passed", "green"), "failed": ("failed", "red"), "error": ("not run", "yellow")}
_SHOWN_OUTPUT = 400


@click.command("test")
@click.argument("targets", metavar="[NAME|PATH]...", nargs=-1, shell_complete=complete_target)
@click.option(
    "--repeat", type=click.IntRange(1, 10_000), default=1, metavar="N", help="Each case must pass N times."
)
@click.option(
    "--format", "format_", type=click.Choice(["text", "json", "junit"]), default="text", help="For stdout."
)
@click.option(
    "--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file."
)
@model_options
@options.global_
@click.option("-y", "--yes", is_flag=True, help="Let the model run a skill's scripts.")
@options.json
@options.verbosity
def command(
    targets: tuple[str, ...],
    repeat: int,
    format_: str,
    junit: Path | None,
    is_global: bool,
    yes: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run the cases in skills' tests/ folders. With no argument, those of every skill found.

    \b
    Examples:
      skill test ./calendar
      skill test commit-message --repeat 5 --junit report.xml
    """
    from skillpm.runtime.runner import Runner
    from skillpm.runtime.testing import reports
    from skillpm.runtime.testing.running import Tester, Verdict
    from skillpm.runtime.testing.suites import run_suites

    library = open_library(is_global, console(), flags)
    with Runner(library.settings, library.find, console()) as runner:
        suites = run_suites(library, Tester(runner, cache(library.usable), repeat, yes), targets)
    console().clear()
    if junit:
        write_atomically(junit, reports.as_junit(suites).encode())
    totals = reports.totals(suites)
    if as_json or format_ == "json":
        output.print_json(reports.as_json(suites))
    elif format_ == "junit":
        output.block(reports.as_junit(suites))
    else:
        for suite in suites:
            _print_suite(suite, repeat)
        output.line(
            ", ".join(f"{number} {_LABELS[verdict][0]}" for verdict, number in totals.items() if number)
        )
    if totals[Verdict.FAILED]:
        raise CheckFailed(f"{output.count(totals[Verdict.FAILED], 'case')} failed")
    if blocked := [suite.skill.name for suite in suites if suite.blocked]:
        raise CheckFailed(f"blocked by the audit: {', '.join(blocked)}")
    if totals[Verdict.ERROR]:
        raise SkillpmError(f"{output.count(totals[Verdict.ERROR], 'case')} could not run")


def _print_suite(suite: "Suite", repeat: int) -> None:
    output.line(output.style(suite.skill.name, bold=True))
    for result in suite.results:
        label, colour = _LABELS[result.status]
        notes = [f"{result.passes}/{result.runs}" if repeat > 1 else "", result.change]
        remark = "".join(f" ({note})" for note in notes if note)
        output.line("  ", output.style(label.ljust(8), colour), result.name, output.style(remark, dim=True))
        for problem in result.problems:
            output.line(" " * 12, problem)
        if result.problems and result.output:
            cut = "…" if len(result.output) > _SHOWN_OUTPUT else ""
            output.block(result.output[:_SHOWN_OUTPUT] + cut, " " * 12 + "| ")
    for name in suite.removed:
        output.line("  ", output.style(f"removed {name}", dim=True))
