"""Which skills of its sources an `add` means: by flags, or by asking."""

import os
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple

from skillpm.audit.auditor import warm_meanwhile
from skillpm.cli import output
from skillpm.cli.changing import typed_command
from skillpm.cli.console import console
from skillpm.errors import SkillpmError
from skillpm.parallel import Meanwhile, side_by_side
from skillpm.project.adding import picks_named, picks_of
from skillpm.project.contents import open_source
from skillpm.project.project import Project
from skillpm.project.resolve import Pick
from skillpm.project.stopped import combined
from skillpm.skill.discovery import Catalogue, discover
from skillpm.sources.fetcher import Fetcher, Snapshot
from skillpm.sources.spec import Origin, Source, parse_source
from skillpm.sources.spellings import is_bare_name

_NEEDED_AFTER_THE_DOWNLOAD = (
    "skillpm.registry.lookalikes",
    "skillpm.skill.frontmatter",
    "skillpm.project.apply",
    "skillpm.project.manifest_edit",
    "skillpm.cli.findings",
    "filelock",
    "importlib.metadata",
    "packaging.requirements",
)


class Offer(NamedTuple):
    """A source, with either what the names picked in it or all that it has."""

    snapshot: Snapshot
    named: dict[str, list[Pick]]
    catalogue: Catalogue | None


def source_typed(text: str, yes: bool) -> Source:
    if is_bare_name(text):
        if os.path.isdir(text):
            raise SkillpmError(f"{text} could be a name or a folder", f"For the folder, write ./{text}")
        from skillpm.cli.bare_name import source_for

        text = source_for(text, yes)
    source = parse_source(text)
    return source._replace(url=os.path.abspath(source.url)) if source.origin is Origin.FOLDER else source


def import_meanwhile() -> None:
    """Load the rest of the program while the network is waited for."""

    def load() -> None:
        for module in _NEEDED_AFTER_THE_DOWNLOAD:
            import_module(module)

    # What fails here fails again where it is needed, and is reported there.
    Meanwhile(load)
    warm_meanwhile()


def open_offers(
    project: Project, fetcher: Fetcher, sources: dict[str, Source], names: Sequence[str], with_files: bool
) -> list[Offer]:
    """`sources` are by the text typed for them. One that fails stops all."""

    def offers_of(source: Source) -> list[Offer]:
        if source.origin is Origin.GIT and source.at and len(names) > 0 and not source.skill:
            # Each skill may have version tags of its own.
            from skillpm.sources.versions import is_range

            if is_range(source.at):
                return [offer(source._replace(skill=name), []) for name in names]
        return [offer(source, names)]

    def offer(source: Source, names: Sequence[str]) -> Offer:
        snapshot = open_source(project, fetcher, source)
        own = [snapshot.source.skill] if snapshot.source.skill else []
        if own or names:
            named = picks_named(snapshot, own) | picks_named(snapshot, names, lenient=len(sources) > 1)
            return Offer(snapshot, named, None)
        catalogue = discover(snapshot.listing, snapshot.base, with_files)
        if not catalogue.skills:
            passed = (
                f"{path} {reason}; choose it with `--skill ./{path}`"
                for path, reason in catalogue.passed_over
            )
            raise SkillpmError(f"{source.text} has no skills", "A skill is a folder with a SKILL.md.", passed)
        return Offer(snapshot, {}, catalogue)

    outcomes = dict(zip(sources, side_by_side(offers_of, sources.values()), strict=True))
    _warn_of_lookalikes(list(sources.values()))
    if errors := {text: outcome for text, outcome in outcomes.items() if isinstance(outcome, SkillpmError)}:
        error = combined(errors.values())
        for text in errors:
            if sources[text].origin is Origin.GIT and os.path.isdir(text):
                error.details += (f"For the folder of that name, write ./{text}",)
        if len(errors) < len(sources):
            error.details += (f"For the rest: {typed_command(without=errors)}",)
        raise error
    offers = [offer for outcome in outcomes.values() if isinstance(outcome, list) for offer in outcome]
    for name in names:
        if not any(name in offer.named for offer in offers):
            raise SkillpmError(
                f"none of these sources has a skill named {name!r}", "`--list` shows what they offer."
            )
    return offers


def chosen(offer: Offer, take_all: bool) -> list[Pick]:
    snapshot, named, catalogue = offer
    if catalogue is None:
        return [pick for picks in named.values() for pick in picks]
    print_passed_over(catalogue)
    skills = catalogue.skills
    if take_all or len(skills) == 1:
        return picks_of(snapshot, skills)
    from skillpm.cli import prompts

    names = [skill.name for skill in skills]
    listed = ", ".join(names[:40]) + (f" and {len(names) - 40} more" if names[40:] else "")
    hint = "Name them with --skill and add --yes, or take them all with --all."
    prompts.require_person(f"which skills of {snapshot.source.text} to add", hint, [f"it has: {listed}"])
    twins = {name for name, following in pairwise(names) if name == following}
    titles = {skill.path: skill.path if skill.name in twins else skill.name for skill in skills}
    descriptions = {skill.path: skill.description for skill in skills}
    paths = prompts.pick(f"Which skills of {snapshot.source.text}?", titles, descriptions=descriptions)
    return [Pick(snapshot, s, s.name, s.name in twins) for s in skills if s.path in paths]


def print_offers(offers: Sequence[Offer], as_json: bool) -> None:
    rows = [
        (offer.snapshot, skill)
        for offer in offers
        for skill in (offer.catalogue.skills if offer.catalogue else [p.skill for p in chosen(offer, True)])
    ]
    console().clear()
    if as_json:
        described = [
            {
                "name": skill.name,
                "description": skill.description,
                "path": skill.path,
                "kind": skill.kind,
                "source": snapshot.source.url,
                "commit": snapshot.commit or None,
            }
            for snapshot, skill in rows
        ]
        passed = [
            each._asdict() for offer in offers if offer.catalogue for each in offer.catalogue.passed_over
        ]
        output.print_json({"skills": described, "passed_over": passed})
    else:
        output.table(
            (output.style(s.name, bold=True), s.path or ".", " ".join(s.description.split())) for _, s in rows
        )
    for _, skill in rows:
        if skill.problem:
            console().warn(f"{skill.problem}, so some agents skip it")
    for offer in offers:
        if offer.catalogue:
            print_passed_over(offer.catalogue)


def print_passed_over(catalogue: Catalogue) -> None:
    passed = catalogue.passed_over
    if len(passed) <= 3 or console().verbosity > 0:
        for path, reason in passed:
            console().note(f"Passed over {path}, which {reason}.")
    else:
        (path, reason), more = passed[0], len(passed) - 1
        console().note(f"Passed over {path}, which {reason}, and {more} more; -v lists them.")


def _warn_of_lookalikes(sources: Sequence[Source]) -> None:
    for source in sources:
        if source.origin is Origin.GIT:
            from skillpm.registry.lookalikes import well_known_near_miss

            if known := well_known_near_miss(source.url):
                console().warn(
                    f"{source.text} is nearly the name of the well-known {known}; check the spelling"
                )
