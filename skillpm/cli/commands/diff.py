from typing import Any, NamedTuple

import click

from skillpm.cli import options, output
from skillpm.cli.completion import skill_names
from skillpm.cli.console import console
from skillpm.cli.outcome import pin_json, pin_label
from skillpm.cli.upstream import all_is_current, installed_paths, open_project, print_surprises, skills_named
from skillpm.project.contents import installed_form
from skillpm.project.lifecycle.differences import file_changes, patches
from skillpm.project.lifecycle.edits import Copies
from skillpm.project.lifecycle.updating import moves_of, with_updates
from skillpm.project.lifecycle.upstream import check_all
from skillpm.project.project import Project
from skillpm.skill.model import definition_in, read_skill
from skillpm.skill.tree import Tree
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class _Pair(NamedTuple):
    name: str
    title: str
    old: Tree
    new: Tree
    about: dict[str, Any]


@click.command("diff")
@click.argument("texts", metavar="[NAME|SOURCE]...", nargs=-1, shell_complete=skill_names)
@click.option("--local", is_flag=True, help="Show your edits of the installed copies.")
@click.option("--name-only", is_flag=True, help="List the files, without their lines.")
@options.global_
@options.offline
@options.json
@options.verbosity
def command(
    texts: tuple[str, ...], local: bool, name_only: bool, is_global: bool, offline: bool, as_json: bool
) -> None:
    """Show what an update would change, or with --local what you have changed. Changes nothing.

    \b
    Examples:
      skill diff ponytail
      skill diff --local
    """
    project = open_project(is_global)
    names = sorted(project.pins) if local and not texts else skills_named(project, texts)
    described = []
    with Fetcher(Cache(), console(), offline) as fetcher:
        pairs = _edits(project, fetcher, names) if local else _updates(project, fetcher, names)
        console().clear()
        sides = [(pair.name, pair.old, pair.new) for pair in pairs]
        diffs = [""] * len(pairs) if name_only else patches(sides, fetcher.scratch)
        for pair, text in zip(pairs, diffs, strict=True):
            changes = file_changes(pair.old, pair.new)
            if as_json:
                files = [change._asdict() for change in changes]
                described.append({**_named(pair), "files": files, "diff": text})
                continue
            output.line(output.style(f"{pair.name}: {pair.title}", bold=True))
            output.table(("", change, path) for path, change in (changes if name_only else ()))
            for line in text.split("\n")[:-1]:
                output.line(output.style(line, _COLOURS.get(line[:1]), bold=line.startswith("diff ")))
    if as_json:
        output.print_json({"skills": described})
    elif not pairs:
        count = output.count(len(names), "skill")
        console().note(f"No edits in {count}." if local else all_is_current(count, offline))


def _named(pair: _Pair) -> dict[str, Any]:
    description = read_skill(pair.new, pair.name).description if definition_in(pair.new) else ""
    return {"name": pair.name, "description": description, **pair.about}


def _edits(project: Project, fetcher: Fetcher, names: list[str]) -> list[_Pair]:
    copies, pairs = Copies(project, fetcher), []
    for name in names:
        for edit in copies.edits(name):
            shown = project.scope.shown(edit.folder)
            for path, reason in edit.edited.omitted:
                console().warn(f"{shown}/{path} {reason}, and is not shown")
            about = {"path": edit.folder, **pin_json(project.pins[name])}
            pairs.append(_Pair(name, f"your edits in {shown}", edit.base, edit.edited, about))
    return pairs


def _updates(project: Project, fetcher: Fetcher, names: list[str]) -> list[_Pair]:
    checks = check_all(project, fetcher, names)
    print_surprises(checks)
    wanted = with_updates(project, fetcher, checks, named=False)
    paths = installed_paths(project)
    pairs = []
    for old, new, old_tree, new_tree in moves_of(project, fetcher, wanted):
        before = installed_form(old, old_tree) if old and old_tree else Tree({})
        title = f"{pin_label(old)} -> {pin_label(new)}" if old else "a new dependency"
        about = {"path": paths.get(new.name), **pin_json(new), "previous": pin_json(old) or None}
        pairs.append(_Pair(new.name, title, before, installed_form(new, new_tree), about))
    for name in sorted(project.pins.keys() - wanted.pins.keys()):
        console().note(f"{name} would be removed: nothing needs it any more.")
    return pairs
