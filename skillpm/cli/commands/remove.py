import click

from skillpm.cli import options
from skillpm.cli.changing import run_change
from skillpm.cli.completion import skill_names
from skillpm.cli.console import console
from skillpm.cli.outcome import print_outcome
from skillpm.errors import SkillpmError
from skillpm.project.plan import Options
from skillpm.project.project import Project, load_project
from skillpm.project.removing import skills_meant, without_skills, without_targets
from skillpm.project.scope import find_scope
from skillpm.project.targets import named_targets
from skillpm.project.wanted import Wanted
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


@click.command("remove", cls=options.TakesLists)
@click.argument("texts", metavar="NAME|SOURCE...", nargs=-1, shell_complete=skill_names)
@click.option("-s", "--skill", "names", multiple=True, hidden=True, shell_complete=skill_names)
@click.option("--all", "everything", is_flag=True, help="Remove every skill that skillpm installed.")
@options.except_
@options.agents("Remove only from this agent's folder.")
@options.folders
@options.global_
@options.yes
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(
    texts: tuple[str, ...],
    names: tuple[str, ...],
    everything: bool,
    skipped: tuple[str, ...],
    agents: tuple[str, ...],
    folders: tuple[str, ...],
    is_global: bool,
    yes: bool,
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Remove skills, and the dependencies that nothing else needs. `skill rollback` brings them back.

    \b
    Examples:
      skill remove ponytail
      skill remove ponytail --agent claude-code
    """
    project = load_project(find_scope(is_global), console())
    texts += names
    if everything and set(texts) - {"*"}:
        raise click.UsageError("Give names or --all, not both.")
    everything = everything or "*" in texts
    targets = () if "*" in agents else named_targets(project.scope, agents, folders)
    if not texts and not everything:
        texts = _picked(project, yes)

    def meant(project: Project) -> list[str]:
        found = [*project.manifest.entries, *project.pins]
        if not everything:
            found = [name for text in texts for name in skills_meant(project, text)]
        return sorted(set(found) - set(map(project.named, skipped)))

    def propose(project: Project) -> Wanted:
        if targets:
            return without_targets(project, meant(project), targets, force, console())
        return without_skills(project, meant(project), force, console())

    with Fetcher(Cache(), console(), offline) as fetcher:
        outcome = run_change(project, propose, fetcher, Options(force, dry_run), asked_for=meant(project))
        print_outcome(outcome, as_json, dry_run)
    if not outcome.plan.changes_skills:
        console().note("Nothing to remove.")


def _picked(project: Project, yes: bool) -> tuple[str, ...]:
    from skillpm.cli import prompts

    hint = "Name the skills, or use --all."
    if yes or not project.manifest.entries:
        raise SkillpmError("no skill to remove was named", hint)
    prompts.require_person("which skills to remove", hint)
    labels = {name: f"{name}  {entry.source}" for name, entry in sorted(project.manifest.entries.items())}
    return tuple(prompts.pick("Remove which skills?", labels))
