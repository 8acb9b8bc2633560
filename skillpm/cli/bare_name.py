"""What a skill's name alone means to `add` and `info`."""

from collections.abc import Iterable

from skillpm.cli import output, prompts
from skillpm.cli.console import console
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.registry.database import Database, Found
from skillpm.registry.entries import Entry, arguments_for
from skillpm.registry.search import Filters, named, search
from skillpm.sources.spec import Origin, parse_source

_MOST_LISTED = 20


def source_for(name: str, yes: bool) -> str:
    """The source text that selects the one indexed skill called `name`, once a person has confirmed it.

    A name proves nothing about who wrote a skill, so `--yes` does not stand in for that person.
    """
    entry, index_name = only_skill_named(name, "add")
    text = _selecting(entry)
    if yes or text is None or not output.is_interactive():
        problem = f"{name!r} is a name, not a source; the {index_name} index has it in {entry.short_source}"
        raise SkillpmError(problem, f"If that is the one you mean, run `{entry.install_command}`.")
    console().say(
        "The ", index_name, " index has ", entry.name, " in ", output.style(entry.source, bold=True)
    )
    if not prompts.agrees("Is that the source you mean?", default=False):
        raise SkillpmError("nothing was added", f"`skill search {entry.name}` shows similar skills.")
    return text


def only_skill_named(name: str, command: str) -> Found:
    with Database(console()) as database:
        candidates = named(database, name)
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            problem = f"{len(candidates)} indexed skills are called {name!r}"
            raise SkillpmError(problem, "Name the source too, as above.", _commands(candidates, command))
        similar = [entry.name for entry, _ in search(database, name, Filters(), _MOST_LISTED).found]
        hint = (
            did_you_mean(name, similar)
            + "Give a source, such as owner/repo or ./folder, or try `skill search`."
        )
        raise SkillpmError(f"no indexed skill is called {name!r}", hint)


def _commands(candidates: list[Found], command: str) -> Iterable[str]:
    for entry, _ in candidates[:_MOST_LISTED]:
        yield f"skill {command} {arguments_for(entry.short_source, entry.selector)}"
    if len(candidates) > _MOST_LISTED:
        yield f"and {len(candidates) - _MOST_LISTED:,} more"


def _selecting(entry: Entry) -> str | None:
    """One text for source and skill together; a web address has no such spelling."""
    source = parse_source(entry.short_source)
    if source.origin is Origin.FOLDER:
        return f"{entry.source}/{entry.path}"
    text = f"{entry.short_source}@{entry.selector}"
    selecting = parse_source(text)
    return text if selecting.url == source.url and entry.selector in (selecting.at, selecting.skill) else None
