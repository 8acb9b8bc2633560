"""Names for the shell to complete. A project that cannot be read completes nothing."""

import click
from click.shell_completion import CompletionItem

from skillpm.errors import SkillpmError


def agent_ids(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from skillpm.project.agents import all_agents

    return [agent for agent in all_agents() if agent.startswith(typed)]


def skill_names(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Managed or not, in the scope that the command line has chosen so far."""
    from skillpm.project.inventory import installed_skills
    from skillpm.project.project import Project, read_texts
    from skillpm.project.scope import find_scope
    from skillpm.skill.paths import is_folder_name

    try:
        scope = find_scope(bool(context.params.get("is_global")))
        project = Project(scope, read_texts(scope))
        names = {*project.pins, *(skill.name for skill in installed_skills(project))}
    except (SkillpmError, OSError):
        return []
    return sorted(name for name in names if name.startswith(typed) and is_folder_name(name))


def source_folders(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """A source is a folder only if it starts like one."""
    return [CompletionItem(typed, type="dir")] if typed.startswith((".", "/", "~")) else []


def names_or_folders(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    names = skill_names(context, parameter, typed)
    return list(map(CompletionItem, names)) or source_folders(context, parameter, typed)


def rule_ids(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from skillpm.audit.catalogue import RULES

    return sorted(rule for rule in RULES if rule.startswith(typed))
