"""Flags that mean the same on every command."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from skillpm.cli.completion import agent_ids, rule_ids, skill_names
from skillpm.cli.console import console

F = TypeVar("F", bound=Callable[..., Any])

global_ = click.option(
    "-g", "--global", "is_global", is_flag=True, help="Use your own skills, not the project's."
)
yes = click.option("-y", "--yes", is_flag=True, help="Answer questions with yes. Never approves a finding.")
allow = click.option(
    "--allow",
    metavar="RULE",
    multiple=True,
    shell_complete=rule_ids,
    help="Approve this rule's findings, as they are now.",
)
force = click.option(
    "--force", is_flag=True, help="Replace edited or unmanaged folders, after backing them up."
)
dry_run = click.option("--dry-run", is_flag=True, help="Show what would change and change nothing.")
offline = click.option("--offline", is_flag=True, envvar="SKILLPM_OFFLINE", help="Use only the cache.")
json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


except_ = click.option(
    "--except",
    "skipped",
    metavar="NAME",
    multiple=True,
    help="Leave this skill out.",
    shell_complete=skill_names,
)
folders = click.option(
    "--dir",
    "folders",
    metavar="DIR",
    multiple=True,
    type=click.Path(),
    help="A skills folder that no agent id names.",
)


def agents(text: str) -> Callable[[F], F]:
    return click.option(
        "-a", "--agent", "agents", metavar="ID", multiple=True, shell_complete=agent_ids, help=text
    )


class TakesLists(click.Command):
    """As in `npx skills`, one `-a` or `-s` after the sources takes every word up to the next flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from skillpm.project.agents import all_agents

        options = (
            option for option in self.params if isinstance(option, click.Option) and not option.is_flag
        )
        with_value = {flag for option in options for flag in option.opts}
        spread: list[str] = []
        flag, has_source = "", False
        for previous, word in zip(["", *args], args, strict=False):
            if word.startswith("-"):
                flag = word if word in ("-a", "--agent", "-s", "--skill") else ""
            elif previous in with_value:
                pass
            elif flag and (has_source or (flag in ("-a", "--agent") and word in all_agents())):
                spread.append(flag)
            else:
                flag, has_source = "", True
            spread.append(word)
        return super().parse_args(ctx, spread)


def _set_verbosity(_context: click.Context, _parameter: click.Parameter, level: int | None) -> None:
    if level:
        console().verbosity = level


def verbosity(command: F) -> F:
    """`-q` and `-v`, which set the console and do not reach the command's function."""
    for flags, level, text in (
        (("-v", "--verbose"), 1, "Show each step."),
        (("-q", "--quiet"), -1, "Show only results, warnings and errors."),
    ):
        option = click.option(
            *flags, flag_value=level, type=int, expose_value=False, callback=_set_verbosity, help=text
        )
        command = option(command)
    return command
