"""`skill search`: find skills in the indexes."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from skillpm.cli import options, output
from skillpm.cli.console import console
from skillpm.cli.findings import styled_verdict
from skillpm.errors import SkillpmError, did_you_mean
from skillpm.registry.address import address_of
from skillpm.registry.advisories import Advisories, Advisory
from skillpm.registry.database import Database, Found
from skillpm.registry.entries import VERDICTS, Entry
from skillpm.registry.local import BUNDLED
from skillpm.registry.search import Filters, search

if TYPE_CHECKING:
    from skillpm.registry.remote import RemoteSkill

_TOPICS_SHOWN = 8
_DESCRIPTION_SHOWN = 200


class Result(NamedTuple):
    skill: "Entry | RemoteSkill"
    found_in: str
    advisories: list[Advisory]


def _owners(_context: click.Context, _option: click.Parameter, owners: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(owner.strip("@/ ").casefold() for owner in owners)


def _kinds(_context: click.Context, _option: click.Parameter, kinds: tuple[str, ...]) -> tuple[str, ...]:
    for kind in kinds:
        from skillpm.audit.capabilities import KINDS

        if kind.lower() not in KINDS:
            raise click.BadParameter(f"{kind!r} is not one of {', '.join(KINDS)}.")
    return tuple(map(str.lower, kinds))


@click.command()
@click.argument("words", nargs=-1)
@click.option(
    "--owner", "owners", metavar="OWNER", multiple=True, callback=_owners, help="Only this owner's sources."
)
@click.option(
    "--verdict",
    "verdicts",
    type=click.Choice(VERDICTS, case_sensitive=False),
    multiple=True,
    help="Only skills with this audit verdict.",
)
@click.option(
    "--capability",
    "having",
    metavar="KIND",
    multiple=True,
    callback=_kinds,
    help="Only skills that can do this, such as network, run or secret.",
)
@click.option(
    "--without", "lacking", metavar="KIND", multiple=True, callback=_kinds, help="Only skills that cannot."
)
@click.option("--index", "indexes", metavar="NAME", multiple=True, help="Only this index.")
@click.option("-n", "--limit", type=click.IntRange(1, 10**6), default=10, help="Most results (10).")
@click.option("--remote", is_flag=True, help="Also send the query to skills.sh.")
@click.option("--no-pick", is_flag=True, help="Do not offer to add results.")
@options.global_
@options.offline
@options.json
@options.verbosity
def command(
    words: tuple[str, ...],
    limit: int,
    remote: bool,
    no_pick: bool,
    is_global: bool,
    offline: bool,
    as_json: bool,
    **chosen: tuple[str, ...],
) -> None:
    """Search the indexes on this machine. In a terminal, pick results to add them.

    \b
    Examples:
      skill search pdf forms
      skill search react --owner vercel-labs --verdict pass --without network
    """
    query, filters = " ".join(words).strip(), Filters(**chosen)
    if not query and (remote or not any(filters)):
        raise SkillpmError("nothing to search for", "Give a few words, as in `skill search pdf forms`.")
    if remote and offline:
        raise SkillpmError("--remote needs the network", "Leave out --offline, or unset SKILLPM_OFFLINE.")
    found, corrections = _search(query, filters, limit)
    advisories = Advisories.load()
    results = [
        Result(entry, index_name, advisories.matching(entry.source, entry.commit, entry.digest))
        for entry, index_name in found
    ]
    failure = None
    if remote:
        try:
            others = _from_skills_sh(query, filters, limit, found)
            results += [Result(s, "skills.sh", advisories.matching(s.source, None, None)) for s in others]
        except SkillpmError as error:
            failure = error
    console().clear()
    if as_json:
        output.print_json({"skills": list(map(_as_json, results)), "corrections": corrections})
    else:
        _print(results, corrections, remote)
    if failure:
        raise failure
    if results and not (as_json or no_pick) and output.is_interactive() and sys.stdout.isatty():
        _add(_picked(results), is_global, offline)


def _search(query: str, filters: Filters, limit: int) -> tuple[list[Found], dict[str, list[str]]]:
    with Database(console()) as database:
        for name in set(filters.indexes).difference(database.index_names):
            hint = did_you_mean(name, database.index_names) + "`skill index list` shows them."
            raise SkillpmError(f"there is no index called {name!r}", hint)
        return search(database, query, filters, limit)


def _from_skills_sh(query: str, filters: Filters, limit: int, found: list[Found]) -> list["RemoteSkill"]:
    from skillpm.registry.remote import search_remote

    if filters.verdicts or filters.having or filters.lacking:
        console().warn("skills.sh was not asked: its results have no verdict or capabilities to filter by")
        return []
    console().status("Asking skills.sh")
    shown = {(address_of(entry.source), entry.name) for entry, _ in found}
    skills = search_remote(query, tuple(filters.owners), limit)
    return [skill for skill in skills if (address_of(skill.source), skill.name) not in shown]


def _as_json(result: Result) -> dict[str, Any]:
    skill = result.skill
    if isinstance(skill, Entry):
        facts = skill.as_json()
    else:
        unknown = dict.fromkeys(("description", "path", "verdict"))
        facts = {**skill._asdict(), **unknown, "install": skill.install_command}
    advisories = [advisory._asdict() for advisory in result.advisories]
    return {**facts, "index": result.found_in, "advisories": advisories}


def _print(results: Sequence[Result], corrections: dict[str, list[str]], remote: bool) -> None:
    for word, guesses in corrections.items():
        console().note(f"No skill mentions {word!r}; searching for {' or '.join(map(repr, guesses))}.")
    if not results:
        console().note(
            "No skill matches. Try other words" + ("." if remote else ", or --remote for skills.sh.")
        )
    width = len(str(len(results)))
    indent = " " * (width + 2)
    for number, (skill, found_in, advisories) in enumerate(results, 1):
        verdict, about = _verdict_and_gist(skill)
        verdict = output.style("withdrawn", "red", bold=True) if advisories else verdict
        where = "" if found_in == BUNDLED else output.style(f"  ({found_in})", dim=True)
        name = output.style(skill.name, bold=True)
        output.line(f"{number:{width}}. ", name, "  ", skill.short_source, "  ", verdict, where)
        if about:
            output.line(indent, output.style(about, dim=True))
        for line in map(str, advisories) if advisories else [output.style(skill.install_command, "cyan")]:
            output.line(indent, line)


def _verdict_and_gist(skill: "Entry | RemoteSkill") -> tuple[str, str]:
    if not isinstance(skill, Entry):
        return "not audited", "" if skill.installs is None else output.count(skill.installs, "install")
    about = " ".join((skill.description or "").split()) or ", ".join(skill.topics.split()[:_TOPICS_SHOWN])
    cut = about if len(about) <= _DESCRIPTION_SHOWN else about[:_DESCRIPTION_SHOWN] + "…"
    return styled_verdict(skill.verdict), cut


def _picked(results: Sequence[Result]) -> list[Result]:
    by_number = {str(number): result for number, result in enumerate(results, 1)}

    def chosen(answer: str) -> list[Result]:
        numbers = dict.fromkeys(answer.replace(",", " ").split())
        if not numbers.keys() <= by_number.keys():
            raise click.BadParameter(f"give numbers from 1 to {len(results)}")
        return [by_number[number] for number in numbers]

    question = "Add which? Numbers, or Enter for none"
    picked: list[Result] = click.prompt(question, "", show_default=False, value_proc=chosen, err=True)
    return picked


def _add(results: Sequence[Result], is_global: bool, offline: bool) -> None:
    """Through `add` itself, so that each skill is fetched and audited whatever the index says."""
    selectors: dict[str, list[str]] = {}
    for skill, _, _ in results:
        selectors.setdefault(skill.short_source, []).append(f"--skill={skill.selector}")
    flags = ["--global"] * is_global + ["--offline"] * offline
    for source, skills in selectors.items():
        from skillpm.cli.commands.add import command as add

        with add.make_context("add", [*flags, *skills, "--", source], click.get_current_context()) as context:
            add.invoke(context)
