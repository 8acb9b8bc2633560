"""Questions for a person at a terminal. They are drawn on stderr, so that stdout holds only results."""

import sys
from collections.abc import Collection, Mapping

import click

from skillpm.cli import output
from skillpm.cli.console import console
from skillpm.errors import SkillpmError


def require_person(question: str, hint: str, details: Collection[str] = ()) -> None:
    if not output.is_interactive():
        raise SkillpmError(f"there is no terminal to ask {question}", hint, details)
    console().clear()


def agrees(question: str, default: bool) -> bool:
    console().clear()
    return click.confirm(output.clean(question), default, err=True)


def go_ahead(question: str) -> None:
    """A no ends the command, as a check that said no and not as Ctrl-C."""
    if not agrees(question, default=True):
        console().say("Nothing was changed.")
        raise click.exceptions.Exit(1)


def pick(
    question: str,
    labels: Mapping[str, str],
    ticked: Collection[str] = (),
    descriptions: Mapping[str, str] | None = None,
) -> list[str]:
    """The keys of `labels` that the person ticks. Typing narrows the list by label alone."""
    import shutil

    import questionary
    from prompt_toolkit.output import create_output

    console().clear()
    room = shutil.get_terminal_size().columns - 8
    about = {
        key: output.clean(" ".join(text.split()))[: 2 * room] for key, text in (descriptions or {}).items()
    }
    choices = [
        questionary.Choice(output.clean(label)[:room], key, checked=key in ticked, description=about.get(key))
        for key, label in labels.items()
    ]
    asking = questionary.checkbox(
        output.clean(question),
        choices,
        instruction="\n  (type to search, space to tick, ctrl-a for all, enter to go on)",
        use_search_filter=True,
        use_jk_keys=False,
        validate=lambda chosen: bool(chosen) or "Tick at least one with the space bar.",
        output=create_output(sys.stderr),
    )
    return list(asking.unsafe_ask())
