"""`skill init`."""

import os
import shlex
from pathlib import Path

import click

from skillpm.authoring import scaffold
from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.skill.model import Kind, read_skill
from skillpm.skill.tree import File, Tree


@click.command("init")
@click.argument("folder", metavar="[NAME]", default=".", type=click.Path(path_type=Path))
@click.option("-d", "--description", help="What the skill does and when to use it.")
@click.option("--scripts", is_flag=True, help="Add scripts/ with a first script.")
@click.option("--references", is_flag=True, help="Add references/ with a first page.")
@click.option("--tests", is_flag=True, help="Add tests/ with cases for `skill test`.")
@click.option(
    "--kind",
    type=click.Choice([kind.value for kind in Kind]),
    default=Kind.INSTRUCTIONS.value,
    show_default=True,
    help="Text for an agent, a prompt pipeline or a Python function.",
)
@options.json
@options.verbosity
def command(folder: Path, description: str | None, kind: str, as_json: bool, **wanted: bool) -> None:
    """Start a new skill in the folder NAME, or in this one. Nothing is overwritten.

    \b
    Examples:
      skill init release-notes
      skill init skills/release-notes --scripts --references --tests
      skill init greet --kind function
    """
    place = Path(os.path.abspath(folder))
    scaffold.check_name(place.name, Kind(kind))
    if kind == Kind.INSTRUCTIONS:
        files = scaffold.instruction_files(place.name, description, [name for name in wanted if wanted[name]])
    elif description or wanted["scripts"] or wanted["references"]:
        raise click.UsageError("--description, --scripts and --references are for --kind instructions.")
    else:
        from skillpm.runtime.scaffold import scaffold as runnable_files

        files = runnable_files(Kind(kind), place.name)
    scaffold.create(place, files)
    skill = read_skill(Tree({path: File(text.encode()) for path, text in files.items()}), place.name)
    if as_json:
        entry = {"name": skill.name, "description": skill.description, "path": place, "files": list(files)}
        output.print_json({"skills": [entry]})
        return
    for path in files:
        output.line(output.style("Created ", "green"), folder / path)
    spelt = shlex.quote(str(folder) if folder.is_absolute() or str(folder).startswith(".") else f"./{folder}")
    console().note(f"Write its description and steps in {skill.definition}, then:")
    console().note(f"  skill lint {spelt}")
    console().note(f"  skill add {spelt} --editable")
