import click

from skillpm.cli import options, output
from skillpm.cli.changing import consent_from, run_change
from skillpm.cli.console import console
from skillpm.cli.outcome import print_outcome
from skillpm.project.history import past_changes
from skillpm.project.lifecycle.undoing import with_last_change_undone
from skillpm.project.plan import Options
from skillpm.project.project import load_project
from skillpm.project.scope import find_scope
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


@click.command("rollback")
@options.global_
@options.yes
@options.allow
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(
    is_global: bool,
    yes: bool,
    allow: tuple[str, ...],
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Undo the last change to the skills, from the copies kept in .skillpm. Run it again to go further back.

    \b
    Examples:
      skill rollback --dry-run
      skill rollback
    """
    project = load_project(find_scope(is_global), console())
    consent = consent_from(allow, may_ask=not (yes or dry_run))
    with Fetcher(Cache(), console(), offline) as fetcher:
        outcome = run_change(
            project,
            lambda project: with_last_change_undone(project, force, console()),
            fetcher,
            Options(force, dry_run, keep_edits=True, consent=consent),
        )
        print_outcome(outcome, as_json, dry_run, paths=console().verbosity > 0)
    if not dry_run:
        left = len(past_changes(project.scope))
        console().note(f"Undid the last change; {output.count(left, 'earlier change')} can be undone.")
