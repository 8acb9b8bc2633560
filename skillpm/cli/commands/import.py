from collections.abc import Mapping

import click

from skillpm.cli import options, output
from skillpm.cli.changing import consent_from, run_change
from skillpm.cli.console import console
from skillpm.cli.outcome import pin_label, print_reviews, skills_json
from skillpm.project.change import Outcome
from skillpm.project.importing.adopting import Adoption, selected, with_imported
from skillpm.project.importing.claims import Tool
from skillpm.project.importing.finding import find
from skillpm.project.importing.matching import Basis
from skillpm.project.plan import Options
from skillpm.project.project import Project, load_project
from skillpm.project.scope import find_scope
from skillpm.project.wanted import Wanted
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher

_MOST_EDITS_NAMED = 5
_WHY_THIS_PIN = {
    Basis.IDENTICAL: "matches what is on disk",
    Basis.RECORDED: "as recorded",
    Basis.NEAREST: "nearest to what is on disk",
    Basis.CURRENT: "what the source has now",
}


@click.command("import")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--from",
    "tools",
    multiple=True,
    type=click.Choice([tool.value for tool in Tool], case_sensitive=False),
    help="Read only this tool's files.",
)
@options.except_
@click.option("--no-deps", is_flag=True, help="Do not add the skills that these need.")
@options.global_
@options.yes
@options.allow
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(
    names: tuple[str, ...],
    tools: tuple[str, ...],
    skipped: tuple[str, ...],
    no_deps: bool,
    is_global: bool,
    yes: bool,
    allow: tuple[str, ...],
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Adopt the skills that npx skills, apm, dotagents or gh skill installed.

    Each is audited and pinned to the commit that matches it. Your edits are kept, and the other tool's
    files are only read.

    \b
    Examples:
      skill import --dry-run
      skill import
      skill import --global --from skills
    """
    project = load_project(find_scope(is_global), console())
    consent = consent_from(allow, may_ask=not yes and not dry_run)
    found = find(project, list(map(Tool, tools or Tool)))
    adoptions: dict[str, Adoption] = {}
    with Fetcher(Cache(), console(), offline) as fetcher:
        selection = selected(project, fetcher, found, names, skipped)
        for name, reason in selection.skipped:
            console().warn(f"left out: {name} {reason}")

        def propose(project: Project) -> Wanted:
            nonlocal adoptions
            wanted, adoptions = with_imported(project, fetcher, selection, dependencies=not no_deps)
            return wanted

        outcome = run_change(
            project,
            propose,
            fetcher,
            Options(force=force, dry_run=dry_run, consent=consent),
            asked_for=[claim.name for claim in selection.claims] + [entry.name for entry in selection.broken],
        )
        print_reviews(outcome.plan)
        if as_json:
            skills = [{**skill, **_as_json(adoptions.get(skill["name"]))} for skill in skills_json(outcome)]
            left_out = [each._asdict() for each in selection.skipped]
            output.print_json({"skills": skills, "skipped": left_out, "dry_run": dry_run})
        else:
            _print_adoptions(outcome, adoptions, dry_run)


def _as_json(adoption: Adoption | None) -> dict[str, object]:
    if adoption is None:
        return {}
    return {
        "status": "imported",
        "tool": adoption.claim.tool,
        "match": adoption.basis,
        "edits": adoption.edits,
    }


def _print_adoptions(outcome: Outcome, adoptions: Mapping[str, Adoption], dry_run: bool) -> None:
    plan = outcome.plan
    if not adoptions:
        output.line("Nothing new to import.")
        return
    for name in sorted(plan.wanted.trees):
        pin, adoption = plan.wanted.pins[name], adoptions.get(name)
        verbs = ("Imported", "Would import") if adoption else ("Installed", "Would install")
        why = _WHY_THIS_PIN[adoption.basis] if adoption else f"for {', '.join(pin.required_by)}"
        output.line(
            output.style(verbs[dry_run], "green", bold=True),
            " ",
            output.style(name, bold=True),
            f" from {pin.as_source().text} ({pin_label(pin)}, {why})",
        )
        if pin.skill:
            output.line(f"  keeps its folder's name; upstream calls it {pin.skill}")
        if adoption and (edits := adoption.edits):
            more = f" and {len(edits) - _MOST_EDITS_NAMED} more" if edits[_MOST_EDITS_NAMED:] else ""
            output.line(f"  modified, and kept: {', '.join(edits[:_MOST_EDITS_NAMED])}{more}")
    for folder in sorted({backup.parent.parent for backup in outcome.backups.values()}):
        console().say(f"Copies that had been altered on install were replaced; the old ones are in {folder}")
    if not dry_run and not plan.project.scope.is_global:
        console().note(
            "Commit skills.toml and skills.lock. The other tool's files can go when you are ready."
        )
