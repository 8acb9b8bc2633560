import click

from skillpm.cli import options, output
from skillpm.cli.changing import consent_from, run_change
from skillpm.cli.choosing import chosen, import_meanwhile, open_offers, print_offers, source_typed
from skillpm.cli.completion import source_folders
from skillpm.cli.console import console
from skillpm.cli.outcome import print_next_steps, print_outcome, print_reviews, statuses
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.adding import Addition, with_added
from skillpm.project.agents import UNIVERSAL, all_agents, default_agents
from skillpm.project.plan import Options, Plan
from skillpm.project.project import Project, load_project
from skillpm.project.resolve import Pick
from skillpm.project.scope import find_scope, scope_to_read
from skillpm.project.targets import named_targets
from skillpm.skill.paths import folder_name, is_folder_name
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher


@click.command("add", cls=options.TakesLists)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, shell_complete=source_folders)
@click.option(
    "-s", "--skill", "names", metavar="NAME", multiple=True, help="A skill's name or path; '*' for all."
)
@click.option("--all", "take_all", is_flag=True, help="Take every skill of the source. Implies --yes.")
@options.except_
@click.option("-l", "--list", "only_list", is_flag=True, help="Show the source's skills and install nothing.")
@options.agents("Install for this agent; '*' for all.")
@options.folders
@click.option("--as", "new_name", metavar="NAME", help="Install the one skill under this name.")
@click.option("--link/--copy", default=None, help="Share one copy among the agents, or give each its own.")
@click.option("--editable", is_flag=True, help="Link to a source folder, for live editing.")
@click.option("--no-deps", is_flag=True, help="Do not add the skills that these need.")
@click.option("--full-depth", is_flag=True, hidden=True, expose_value=False)
@click.option("--metadata", hidden=True, expose_value=False)
@options.global_
@options.yes
@options.allow
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(
    sources: tuple[str, ...],
    names: tuple[str, ...],
    take_all: bool,
    skipped: tuple[str, ...],
    only_list: bool,
    agents: tuple[str, ...],
    folders: tuple[str, ...],
    new_name: str | None,
    link: bool | None,
    editable: bool,
    no_deps: bool,
    is_global: bool,
    yes: bool,
    allow: tuple[str, ...],
    force: bool,
    dry_run: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Audit, install and pin skills.

    A SOURCE is owner/repo, with an optional /path, #ref or @range; a git or https URL; or a folder.

    \b
    Examples:
      skill add dietrichgebert/ponytail
      skill add anthropics/skills --skill pdf --agent claude-code --yes
      skill add obra/superpowers@^4 --all
    """
    yes = yes or take_all
    scope = scope_to_read(is_global) if only_list else find_scope(is_global)
    project = load_project(scope, console())
    targets = named_targets(scope, agents, folders)
    consent = consent_from(allow, may_ask=not yes and not dry_run)
    parsed = {text: source_typed(text, yes) for text in sources}
    take_all = yes or "*" in names or bool(skipped)
    names = () if "*" in names else tuple(dict.fromkeys(names))
    with Fetcher(Cache(), console(), offline) as fetcher:
        if not only_list:
            import_meanwhile()
        offers = open_offers(project, fetcher, parsed, names, with_files=take_all and not only_list)
        if only_list:
            print_offers(offers, as_json)
            return
        picks = _narrowed([pick for offer in offers for pick in chosen(offer, take_all)], skipped, new_name)
        if not (targets or yes or project.exists) and output.is_interactive():
            targets = _agents_picked(project)
        addition = Addition(targets, link, editable, not no_deps, force)
        outcome = run_change(
            project,
            lambda project: with_added(project, picks, addition, console()),
            fetcher,
            Options(force=force, dry_run=dry_run, consent=consent),
            confirm=lambda plan: _confirm(plan, yes),
            asked_for=[pick.name for pick in picks],
        )
        if dry_run:
            print_reviews(outcome.plan)
        print_outcome(outcome, as_json, dry_run)
        if not as_json:
            _print_unchanged(outcome.plan, picks)
        if not dry_run:
            print_next_steps(outcome.plan)


def _narrowed(picks: list[Pick], skipped: tuple[str, ...], new_name: str | None) -> list[Pick]:
    offered = {pick.name for pick in picks}
    for name in skipped:
        if folder_name(name) not in offered:
            raise SkillpmError(
                f"--except names {name!r}, which is not among the skills", did_you_mean(name, offered)
            )
    left_out = set(map(folder_name, skipped))
    picks = list({(p.snapshot.listing, p.skill.path): p for p in picks if p.name not in left_out}.values())
    if not picks:
        raise SkillpmError("--except leaves no skill to add", "Leave out fewer.")
    if new_name is None:
        return picks
    if len(picks) > 1:
        raise SkillpmError(f"--as names one skill, and {len(picks)} are chosen", "Choose one with --skill.")
    if not is_folder_name(new_name):
        raise SkillpmError(f"{new_name!r} is not a safe folder name", f"Try --as {folder_name(new_name)}")
    return [picks[0]._replace(name=new_name)]


def _agents_picked(project: Project) -> tuple[str, ...]:
    from skillpm.cli import prompts

    scope = project.scope
    usual = default_agents(scope)
    agents = sorted(
        all_agents().values(), key=lambda agent: (agent.id not in usual, not agent.is_present(scope))
    )
    folders = {agent.id: scope.shown(folder) for agent in agents if (folder := agent.folder(scope))}
    names = {agent.id: agent.name for agent in agents if agent.id in folders}
    folders[UNIVERSAL] += ", which Codex, Cursor, Copilot, Gemini CLI and others read"
    return tuple(prompts.pick("For which agents?", names, usual, folders))


def _confirm(plan: Plan, yes: bool) -> None:
    print_reviews(plan)
    if yes:
        return
    from skillpm.cli import prompts

    prompts.require_person("whether to install", "Add --yes to go ahead.")
    names = [name for name, status in statuses(plan).items() if status != "unchanged"] or sorted(
        plan.wanted.subjects
    )
    folders = {
        plan.project.scope.shown(p.slot.folder) for name in names for p in plan.placements[name] if p.wanted
    }
    what = ", ".join(names) if len(names) <= 3 else output.count(len(names), "skill")
    prompts.go_ahead(f"Install {what} into {', '.join(sorted(folders))}?")


def _print_unchanged(plan: Plan, picks: list[Pick]) -> None:
    status_of = statuses(plan)
    for pick in picks:
        if status_of[pick.name] == "unchanged":
            output.line(output.style(pick.name, bold=True), " is already installed")
