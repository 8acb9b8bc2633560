"""`skill lint`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import click

from skillpm.audit.report import Finding, Report, Rule, Severity
from skillpm.authoring.lint.checker import Linted, lint
from skillpm.authoring.lint.rules import RULES
from skillpm.authoring.targets import targets_at
from skillpm.cli import formats, options, output
from skillpm.cli.console import console
from skillpm.cli.findings import print_findings
from skillpm.cli.formats import Checked
from skillpm.cli.formats.github import print_annotations
from skillpm.cli.formats.rules import explain_rule
from skillpm.cli.formats.sarif import print_sarif
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.skill.paths import join
from skillpm.skill.tree import Tree


@click.command("lint")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--fix", is_flag=True, help="Make the safe repairs, and change nothing else.")
@click.option("--strict", is_flag=True, help="Also refuse fields and YAML that only agents accept.")
@click.option("--ignore", metavar="RULE", multiple=True, help="Leave out this rule's findings.")
@formats.fail_on_option("The severity that fails the check.  [default: high]")
@formats.format_option
@formats.explain_option
@options.json
@options.verbosity
def command(
    paths: tuple[Path, ...],
    fix: bool,
    strict: bool,
    ignore: tuple[str, ...],
    fail_on: Severity | None,
    format_: str | None,
    explain: str | None,
    as_json: bool,
) -> None:
    """Check every skill under each PATH against the spec and good practice.

    A file stands for the skill that holds it. Errors (high) exit 1; advice (medium, low) does not.

    \b
    Examples:
      skill lint
      skill lint skills/release-notes --fix
      skill lint --strict --format github
    """
    format_ = formats.chosen_format(format_, as_json)
    if explain:
        explain_rule(explain, _all_rules(), format_ == "json")
        return
    for rule in ignore:
        if rule not in _all_rules():
            hint = did_you_mean(rule, _all_rules()) + "`skill lint --explain all` lists them."
            raise SkillpmError(f"there is no lint rule {rule!r}", hint)
    linted = lint(targets_at(paths or [Path()]), strict, fix, _definition_findings, frozenset(ignore))
    skills = [_checked(one, fail_on or Severity.HIGH, fix) for one in linted]
    if format_ == "json":
        output.print_json({"skills": [_as_json(skill) for skill in skills]})
    elif format_ == "sarif":
        print_sarif(skills, _all_rules(), "lint")
    elif format_ == "github":
        print_annotations(skills)
    else:
        _print_text(skills, linted, fix)
    if any(skill.report.blocking(skill.fail_on) for skill in skills):
        raise click.exceptions.Exit(1)


def _definition_findings(tree: Tree) -> Iterable[Finding]:
    from skillpm.runtime.definitions import definition_findings

    return definition_findings(tree)


def _all_rules() -> Mapping[str, Rule]:
    from skillpm.runtime import definitions

    return {**RULES, **{rule.id: rule for rule in definitions.RULES}}


def _checked(linted: Linted, fail_on: Severity, fix: bool) -> Checked:
    repairs = {"fixed" if fix else "fixable": [repair._asdict() for repair in linted.repairs]}
    report = Report(tuple(linted.findings))
    return Checked(linted.name, linted.description, linted.folder, report, fail_on, repairs)


def _as_json(skill: Checked) -> dict[str, object]:
    return {
        "name": skill.name,
        "description": skill.description,
        "path": skill.path,
        "valid": not skill.report.blocking(),
        "findings": [finding.as_json() for finding in skill.report.findings],
        **skill.extra,
    }


def _print_text(skills: Sequence[Checked], linted: Sequence[Linted], fix: bool) -> None:
    here = Path.cwd()
    for skill, one in zip(skills, linted, strict=True):
        made = one.repairs if fix else []
        if one.findings or made:
            output.line(output.style(skill.name, bold=True))
            for repair in made:
                place = join(skill.folder(here), repair.file)
                output.line("  ", output.style("fixed", "green"), f" {repair.rule} {place}: {repair.action}")
            print_findings(one.findings, folder=skill.folder(here))
            output.line()
    severities = [finding.severity for one in linted for finding in one.findings]
    errors = sum(severity >= Severity.HIGH for severity in severities)
    advice = output.count(len(severities) - errors, "suggestion")
    result = f"{output.count(errors, 'error')}, {advice}" if severities else "no problems"
    output.line(f"Checked {output.count(len(skills), 'skill')}: {result}.")
    if not fix and (repairs := sum(len(one.repairs) for one in linted)):
        console().note(f"`--fix` can make {output.count(repairs, 'safe repair')}.")
