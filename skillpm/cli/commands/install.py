import click

from skillpm.cli import options, output
from skillpm.cli.changing import consent_from, run_change
from skillpm.cli.console import console
from skillpm.cli.outcome import print_next_steps, print_outcome, print_reviews
from skillpm.project.installing import with_installed
from skillpm.project.plan import Options
from skillpm.project.project import load_project
from skillpm.project.scope import find_scope
from skillpm.project.targets import named_targets
from skillpm.project.verify import shadow_warnings
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


class InstallOrAdd(options.TakesLists):
    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: object
    ) -> click.Context:
        """`install SOURCE` means `add`, with all of its flags."""
        trial = click.Context(
            self, resilient_parsing=True, ignore_unknown_options=True, allow_extra_args=True
        )
        with trial.scope(cleanup=False):
            left_over = self.parse_args(trial, list(args))
        if any(not word.startswith("-") for word in left_over) and "--locked" not in args:
            from skillpm.cli.commands.add import command as add

            return add.make_context(info_name, args, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


@click.command("install", cls=InstallOrAdd)
@click.option("--locked", "--frozen", is_flag=True, help="Fail if the lock is stale or a skill is modified.")
@options.agents("Also install for this agent, in this checkout only.")
@options.folders
@options.except_
@options.global_
@options.yes
@options.allow
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(
    locked: bool,
    agents: tuple[str, ...],
    folders: tuple[str, ...],
    skipped: tuple[str, ...],
    is_global: bool,
    yes: bool,
    allow: tuple[str, ...],
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Make the agents' folders match the lock. With a SOURCE, this is `add`.

    \b
    Examples:
      skill install
      skill install --locked
    """
    if locked and allow:
        raise click.UsageError("--allow records an approval, and --locked writes nothing; use one of them.")
    project = load_project(find_scope(is_global), console(), repair=not locked)
    targets = named_targets(project.scope, agents, folders)
    consent = consent_from(allow, may_ask=not (yes or locked or dry_run))
    with Fetcher(Cache(), console(), offline) as fetcher:
        outcome = run_change(
            project,
            lambda project: with_installed(project, fetcher, locked, targets, skipped),
            fetcher,
            Options(force, dry_run, locked, keep_edits=not locked, repair=not locked, consent=consent),
            asked_for=project.manifest.entries,
        )
        plan = outcome.plan
        print_reviews(plan, capabilities=False)
        print_outcome(outcome, as_json, dry_run, paths=console().verbosity > 0)
        if plan.wanted.trees and not dry_run:
            print_next_steps(plan)
    for warning in shadow_warnings(project, plan.state.receipts):
        console().warn(warning)
    if not plan.steps and not as_json:
        active = {slot.name for slot in plan.state.receipts}
        output.line(f"Nothing to install: {output.count(len(active), 'skill')} in place.")
    if plan.writes_lock and not dry_run:
        console().note("Wrote skills.lock; commit it.")
