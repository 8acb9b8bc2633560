"""`skill index`: build an index, and choose the ones that are searched."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.errors import SkillpmError
from skillpm.registry import copies
from skillpm.registry.address import address_of
from skillpm.registry.advisories import read_advisories
from skillpm.registry.database import Database
from skillpm.registry.layout import read_manifest
from skillpm.registry.local import BUNDLED, LocalIndex, added_indexes, local_indexes
from skillpm.registry.source_list import SOURCES, read_sources
from skillpm.sources.spec import Origin


@click.group()
def command() -> None:
    """Build an index, or manage the ones that `search` reads and whose advisories apply.

    \b
    Example:
      skill index add acme https://skills.acme.example/index
    """


@command.command()
@click.argument("source_list", metavar="[LIST]", type=click.Path(path_type=Path), default=SOURCES)
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write (the list's folder).",
)
@click.option("--descriptions", is_flag=True, help="Include descriptions, for skills that you own.")
@click.option(
    "--descriptions-of",
    "owners",
    metavar="OWNER",
    multiple=True,
    help="Include only this owner's descriptions.",
)
@options.offline
@options.json
@options.verbosity
def build(
    source_list: Path,
    folder: Path | None,
    descriptions: bool,
    owners: Sequence[str],
    offline: bool,
    as_json: bool,
) -> None:
    """Audit and index every skill of the sources in LIST (sources.txt), one source a line.

    A source that fails keeps its earlier entries; the rest is written, and the exit code is 2.

    \b
    Example:
      skill index build sources.txt --output public
    """
    from skillpm.audit.auditor import Auditor
    from skillpm.registry.build import Builder
    from skillpm.sources.cache import Cache
    from skillpm.sources.fetcher import Fetcher

    source_list = source_list / SOURCES if source_list.is_dir() else source_list
    sources = read_sources(source_list)
    for source, _ in sources.values():
        if source.origin is Origin.FOLDER:
            console().warn(
                f"{source.text} is a folder, so only those who have {source.url} can install from it"
            )
    folder, owned, cache = folder or source_list.parent, {owner.casefold() for owner in owners}, Cache()
    with Fetcher(cache, console(), offline) as fetcher:
        builder = Builder(
            folder,
            fetcher,
            Auditor(cache),
            console(),
            lambda source: descriptions or address_of(source.url).owner in owned,
        )
        outcomes = builder.build(sources, source_list.parent)
    console().clear()
    total = sum(outcome.skills for outcome in outcomes)
    if as_json:
        rows = [{**one._asdict(), "error": one.error and one.error.message} for one in outcomes]
        output.print_json({"path": folder, "entries": total, "sources": rows})
    else:
        output.table((one.source, one.change, output.count(one.skills, "skill")) for one in outcomes)
        output.line("The index in ", folder, " has ", output.count(total, "skill"), ".")
    if errors := {one.source: one.error for one in outcomes if one.error}:
        raise _failed(errors, "source", "could not be indexed; any earlier entries were kept")


@command.command()
@click.argument("words", metavar="[NAME] LOCATION", nargs=-1, required=True)
@options.offline
@options.json
@options.verbosity
def add(words: Sequence[str], offline: bool, as_json: bool) -> None:
    """Copy an index from a web address, a git repository or a folder, and search it from now on.

    \b
    Examples:
      skill index add acme https://skills.acme.example/index
      skill index add acme acme/skill-index
    """
    if len(words) > 2:
        raise click.UsageError("Give a location, or a name and a location.")
    _check_online(words[-1], offline)
    index = copies.add_index(words[0] if len(words) == 2 else None, words[-1], console())
    if words[-1].lower().startswith("http://"):
        console().warn("anyone on the network can change an index that is served over plain http")
    _report([(index, "added")], as_json, {})


@command.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@options.offline
@options.json
@options.verbosity
def update(names: Sequence[str], offline: bool, as_json: bool) -> None:
    """Refresh the indexes that you added. One that fails keeps its last good copy.

    \b
    Example:
      skill index update
    """
    changes, errors = [], {}
    for index in [copies.added_index(name) for name in names] or added_indexes():
        try:
            _check_online(copies.provenance_of(index).location, offline)
            changes.append((index, "updated" if copies.update_index(index, console()) else "unchanged"))
        except SkillpmError as error:
            errors[index.name] = error
    if not changes and not errors:
        console().note("You have added no index. The bundled one is updated with skillpm.")
    _report(changes, as_json, errors)
    if errors:
        raise _failed(errors, "update", "failed; the last good copy stays in use")


@command.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@options.json
@options.verbosity
def remove(names: Sequence[str], as_json: bool) -> None:
    """Stop searching an index. Its advisories no longer apply.

    \b
    Example:
      skill index remove acme
    """
    indexes = list(dict.fromkeys(map(copies.added_index, names)))
    for index in indexes:
        copies.remove_index(index)
    _prepare_search()
    if as_json:
        output.print_json({"indexes": [{"name": index.name, "change": "removed"} for index in indexes]})
    else:
        output.table((index.name, "removed") for index in indexes)


@command.command("list")
@options.json
@options.verbosity
def list_(as_json: bool) -> None:
    """List the indexes on this machine.

    \b
    Example:
      skill index list
    """
    rows = []
    for index in local_indexes():
        try:
            rows.append(_facts(index))
        except SkillpmError as error:
            console().warn(f"{error.message}. {error.hint}")
            rows.append({"name": index.name, "error": error.message})
    if as_json:
        output.print_json({"indexes": rows})
        return
    columns = ("name", "skills", "sources", "advisories", "checked", "location")
    cells = ([("-" if row.get(key) is None else row[key]) for key in columns] for row in rows)
    output.table(cells, columns)


def _facts(index: LocalIndex) -> dict[str, Any]:
    listed = read_manifest(index)
    provenance = None if index.name == BUNDLED else copies.provenance_of(index)
    return {
        "name": index.name,
        "skills": sum(one.skills for one in listed),
        "sources": len(listed),
        "advisories": len(read_advisories(index)),
        "checked": provenance and provenance.checked,
        "location": provenance and provenance.location,
    }


def _report(
    changes: Sequence[tuple[LocalIndex, str]], as_json: bool, errors: dict[str, SkillpmError]
) -> None:
    rows = [{**_facts(index), "change": change} for index, change in changes]
    _prepare_search()
    if as_json:
        failures = [{"name": name, "change": "failed", "error": one.message} for name, one in errors.items()]
        output.print_json({"indexes": rows + failures})
    else:
        output.table((row["name"], row["change"], output.count(row["skills"], "skill")) for row in rows)


def _prepare_search() -> None:
    """So that the next search does not have to. Another index's damage does not undo this command's work."""
    try:
        with Database(console()):
            console().clear()
    except SkillpmError as error:
        console().warn(f"{error.message}. {error.hint}")


def _check_online(location: str, offline: bool) -> None:
    if offline and not Path(location).expanduser().exists():
        raise SkillpmError(
            f"cannot read {location} offline", "Leave out --offline, or unset SKILLPM_OFFLINE."
        )


def _failed(errors: dict[str, SkillpmError], noun: str, problem: str) -> SkillpmError:
    hint = " ".join(list(dict.fromkeys(error.hint for error in errors.values()))[:3])
    details = (f"{name}: {error.message}" for name, error in errors.items())
    return SkillpmError(f"{output.count(len(errors), noun)} {problem}", hint, details)
