from collections.abc import Mapping

import click

from skillpm.cli import options, output
from skillpm.cli.changing import consent_from, run_change
from skillpm.cli.completion import skill_names
from skillpm.cli.console import console
from skillpm.cli.moves import Account, account_json, accounts_of, print_account
from skillpm.cli.outcome import print_next_steps, print_outcome, print_reviews, skills_json
from skillpm.cli.upstream import all_is_current, open_project, print_surprises, project_only, skills_named
from skillpm.errors import CheckFailed
from skillpm.project.change import Outcome
from skillpm.project.contents import installed_form
from skillpm.project.lifecycle.updating import merges_for, moves_of, with_updates
from skillpm.project.lifecycle.upstream import check_all
from skillpm.project.plan import Options, Plan
from skillpm.project.project import Project
from skillpm.project.stopped import failed
from skillpm.project.wanted import Wanted
from skillpm.skill.tree import Tree
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


@click.command("update")
@click.argument("texts", metavar="[NAME|SOURCE]...", nargs=-1, shell_complete=skill_names)
@click.option("--merge", is_flag=True, help="Merge your edits into the new version.")
@click.option("--test", is_flag=True, help="Run each new version's test cases, and stop if one fails.")
@options.except_
@options.global_
@project_only
@options.yes
@options.allow
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(
    texts: tuple[str, ...],
    merge: bool,
    test: bool,
    skipped: tuple[str, ...],
    is_global: bool,
    yes: bool,
    allow: tuple[str, ...],
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Move skills to the newest version that skills.toml allows, after showing and auditing the change.

    \b
    Examples:
      skill update
      skill update ponytail --merge
      skill update --dry-run --json
    """
    project = open_project(is_global)
    names = skills_named(project, texts, skipped)
    consent = consent_from(allow, may_ask=not (yes or dry_run))
    accounts: dict[str, Account] = {}

    def propose(project: Project) -> Wanted:
        checks = check_all(project, fetcher, skills_named(project, texts, skipped), thorough=bool(texts))
        print_surprises(checks)
        wanted = with_updates(project, fetcher, checks, named=bool(texts))
        accounts.clear()
        for account in accounts_of(moves_of(project, fetcher, wanted), fetcher):
            accounts[account.move.new.name] = account
            print_account(account, err=as_json)
        return wanted._replace(
            findings={name: tuple(account.gains.powers) for name, account in accounts.items()},
            overrides=merges_for(project, fetcher, wanted) if merge else {},
        )

    def confirm(plan: Plan) -> None:
        print_reviews(plan, capabilities=False)
        if not (yes or dry_run) and output.is_interactive():
            from skillpm.cli import prompts

            changing = len(accounts.keys() | {step.slot.name for step in plan.steps})
            prompts.go_ahead(f"Update {output.count(changing, 'skill')}?")
        if test:
            _run_tests(plan)

    with Fetcher(Cache(), console(), offline) as fetcher:
        settings = Options(force, dry_run, keep_edits=True, consent=consent, can_merge=not merge)
        outcome = run_change(project, propose, fetcher, settings, confirm, asked_for=names)
        if dry_run:
            confirm(outcome.plan)
        _print_result(outcome, accounts, as_json, dry_run)
    if not accounts and not outcome.plan.changes_skills and not as_json:
        output.line(all_is_current(output.count(len(names), "skill"), offline))


def _print_result(outcome: Outcome, accounts: Mapping[str, Account], as_json: bool, dry_run: bool) -> None:
    plan = outcome.plan
    for name, review in plan.reviews.items():
        for finding in review.report.findings:
            if finding.rule == "new-power" and finding.approved:
                console().say(f"Allowed: {name} {finding.message}")
    if as_json:
        more = {name: account_json(account) for name, account in accounts.items()}
        skills = [skill | more.get(skill["name"], {}) for skill in skills_json(outcome)]
        output.print_json({"skills": skills, "dry_run": dry_run})
    else:
        print_outcome(outcome, as_json, dry_run, paths=console().verbosity > 0)
    for slot in plan.wanted.overrides:
        verb = "Would merge" if dry_run else "Merged"
        console().note(f"{verb} your edits in {plan.project.scope.shown(slot.path)}.")
    if plan.writes_lock and not dry_run:
        print_next_steps(plan)
        console().note("`skill rollback` undoes this update.")


def _run_tests(plan: Plan) -> None:
    """These run the skill's code, so they come after the audit and any question."""
    from skillpm.runtime.testing.cases import read_cases
    from skillpm.runtime.trial import failures_of

    wanted, errors = plan.wanted, {}
    for name in sorted(wanted.trees.keys() & wanted.pins.keys()):
        merges = {t.digest: t for s, t in wanted.overrides.items() if s.name == name and isinstance(t, Tree)}
        for tree in merges.values() or [installed_form(wanted.pins[name], wanted.trees[name])]:
            if not (cases := read_cases(tree)):
                console().warn(f"{name} has no test cases")
                continue
            console().status(f"Testing {name}")
            if failures := failures_of(name, tree, plan.project.scope, console()):
                hint = "Nothing was changed. Leave out --test to take it all the same."
                errors[name] = CheckFailed(f"the new version of {name} fails its tests", hint, failures)
            else:
                console().note(f"{name}: {output.count(len(cases), 'test case')} passed.")
    if errors:
        raise failed(errors, wanted.pins)
