from typing import Any

import click

from skillpm.cli import options
from skillpm.cli.completion import skill_names
from skillpm.cli.switching import switch


@click.command("disable")
@click.argument("texts", metavar="NAME|SOURCE...", nargs=-1, shell_complete=skill_names)
@click.option("--all", "everything", is_flag=True, help="Disable every skill.")
@options.global_
@options.yes
@options.force
@options.dry_run
@options.offline
@options.json
@options.verbosity
def command(**given: Any) -> None:
    """Take skills out of the agents' folders. Their pins and your edits are kept.

    \b
    Example:
      skill disable ponytail
    """
    switch(enabled=False, **given)
