from collections.abc import Collection
from contextlib import suppress

import click

from skillpm.cli import options, output
from skillpm.errors import SkillpmError
from skillpm.sources import upkeep
from skillpm.sources.cache import Cache


@click.group("cache")
def command() -> None:
    """Inspect or empty the download cache. No installed skill depends on it.

    \b
    Examples:
      skill cache info
      skill cache prune --days 7
    """


@command.command("dir")
@options.json
def directory(as_json: bool) -> None:
    """Print the cache's folder. SKILLPM_CACHE_DIR chooses another."""
    if as_json:
        output.print_json({"path": Cache().root})
    else:
        output.line(Cache().root)


@command.command("info")
@options.json
def info(as_json: bool) -> None:
    """Show what the cache holds."""
    root = Cache().root
    items = list(upkeep.items(root))
    areas = {area: _totals([item for item in items if item.area == area]) for area in upkeep.AREAS}
    if as_json:
        output.print_json({"path": root, **_totals(items), "areas": areas})
        return
    output.line(root, ": ", _size(_totals(items)["bytes"]))
    rows = (
        (area, f"{totals['items']:,}", _size(totals["bytes"]), upkeep.AREAS[area])
        for area, totals in areas.items()
        if totals["items"]
    )
    output.table(rows, ("Folder", "Items", "Size", "Holds"))


@command.command("prune")
@click.option("--days", type=click.IntRange(0), default=30, show_default=True, help="Keep what is younger.")
@options.yes
@options.dry_run
@options.json
def prune(days: int, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Delete what has not been used lately, but for the locked skills of this project and your own."""
    cache = Cache()
    _delete(upkeep.unused(cache.root, days, _locked_trees(cache)), dry_run, as_json)


@command.command("clean")
@options.yes
@options.dry_run
@options.json
def clean(yes: bool, dry_run: bool, as_json: bool) -> None:
    """Delete everything in the cache."""
    _delete(upkeep.unused(Cache().root, days=0), dry_run, as_json)


def _locked_trees(cache: Cache) -> set[str]:
    from skillpm.project.project import Project, read_texts
    from skillpm.project.scope import global_scope, project_scope

    kept: set[str] = set()
    for scope in filter(None, (project_scope(), global_scope())):
        with suppress(SkillpmError):
            pins = Project(scope, read_texts(scope)).pins
            kept.update(cache.place("trees", pin.identity) for pin in pins.values())
    return kept


def _delete(items: Collection[upkeep.Item], dry_run: bool, as_json: bool) -> None:
    for item in () if dry_run else items:
        upkeep.delete(item)
    totals = _totals(items)
    if as_json:
        output.print_json({"path": Cache().root, **totals, "dry_run": dry_run})
    else:
        verb = "Would delete" if dry_run else "Deleted"
        output.line(f"{verb} {output.count(len(items), 'item')}, {_size(totals['bytes'])}.")


def _totals(items: Collection[upkeep.Item]) -> dict[str, int]:
    return {"items": len(items), "bytes": sum(item.size for item in items)}


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
