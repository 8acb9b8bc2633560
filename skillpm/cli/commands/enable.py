from typing import Any

import click

from skillpm.cli import options
from skillpm.cli.completion import skill_names
from skillpm.cli.switching import switch


@click.command("enable")
@click.argument("texts", metavar="NAME|SOURCE...", nargs=-1, shell_complete=skill_names)
@click.option("--all", "everything", is_flag=True, help="Enable every skill.")
@options.global_
@options.yes
@options.allow
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(**given: Any) -> None:
    """Put disabled skills back in the agents' folders, at their pins and with your edits.

    \b
    Example:
      skill enable ponytail
    """
    switch(enabled=True, **given)
