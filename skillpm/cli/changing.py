"""What the commands that change a project share: consent, and what to say when a change is stopped."""

import shlex
from collections.abc import Callable, Collection, Iterable

import click

from skillpm.audit.report import Finding
from skillpm.cli import output
from skillpm.cli.console import console
from skillpm.errors import SkillpmError
from skillpm.project.change import Outcome, change
from skillpm.project.gate import Consent, allowed_rules
from skillpm.project.plan import Options, Plan
from skillpm.project.project import Project
from skillpm.project.stopped import Blocked, Stopped
from skillpm.project.wanted import Wanted
from skillpm.sources.fetcher import Fetcher


def consent_from(allow: Collection[str], may_ask: bool) -> Consent:
    """`--allow`, or a person's yes to the finding itself. After one no, the rest is not worth asking."""
    rules = allowed_rules(allow)
    answers: dict[tuple[str, Finding], bool] = {}

    def consent(name: str, finding: Finding) -> bool:
        if finding.rule in rules:
            return True
        if (name, finding) not in answers and may_ask and all(answers.values()) and output.is_interactive():
            from skillpm.cli import findings, prompts

            console().say(output.style(name, bold=True), " is blocked by this finding:")
            findings.print_findings([finding], err=True)
            answers[name, finding] = prompts.agrees(
                f"Approve {finding.rule} in {finding.file}?", default=False
            )
        return answers.get((name, finding), False)

    return consent


def run_change(
    project: Project,
    propose: Callable[[Project], Wanted],
    fetcher: Fetcher,
    options: Options,
    confirm: Callable[[Plan], None] | None = None,
    asked_for: Collection[str] = (),
) -> Outcome:
    """`asked_for` are the skills that the command's `--except` can leave out."""
    try:
        return change(project, propose, fetcher, options, confirm)
    except Stopped as stopped:
        raise _with_ways_on(stopped, asked_for) from None
    finally:
        console().clear()


def typed_command(more: Iterable[str] = (), without: Collection[str] = ()) -> str:
    """The command line as it was typed, ready to paste."""
    root = click.get_current_context().find_root()
    words = [word for word in root.meta["typed"] if word not in without]
    return shlex.join([root.info_name or "skill", *words, *more])


def _with_ways_on(stopped: Stopped, asked_for: Collection[str]) -> SkillpmError:
    from skillpm.cli import findings

    context = click.get_current_context()
    reviews = [blocked.review for blocked in stopped.blocked]
    for review in reviews:
        console().say(output.style(review.name, bold=True), ": ", findings.styled_verdict("block"))
        for refusal in review.refusals:
            console().say("  ", refusal)
        findings.print_findings(review.report.findings, err=True)
    details = list(stopped.details)
    rules = sorted({finding.rule for review in reviews for finding in review.blocking})
    if rules and "allow" in context.params and not any(review.refusals for review in reviews):
        approving = typed_command(
            (word for rule in rules for word in ("--allow", rule)), without=["--locked"]
        )
        details.append(f"If you have read the findings and accept them: {approving}")
    culprits = [name for name in stopped.culprits if name in asked_for]
    if 0 < len(culprits) < len(asked_for):
        details.append(
            f"For the rest: {typed_command(word for name in culprits for word in ('--except', name))}"
        )
    stopped.details = tuple(details)
    if context.params.get("as_json") and reviews:
        output.print_json({"skills": list(map(_blocked_json, stopped.blocked)), "error": stopped.as_json()})
    return stopped


def _blocked_json(blocked: Blocked) -> dict[str, object]:
    from skillpm.cli.findings import report_json
    from skillpm.cli.outcome import pin_json
    from skillpm.skill.model import read_skill

    review, pin, tree = blocked
    return {
        "name": review.name,
        "description": read_skill(tree, review.name).description if tree else "",
        "path": None,
        "status": "blocked",
        **pin_json(pin),
        **report_json(review.report),
        "verdict": "block",
        "refusals": review.refusals,
    }
