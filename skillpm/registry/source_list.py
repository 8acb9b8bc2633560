"""`sources.txt`: the list that people edit, one source a line."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.registry.address import GITHUB, address_of
from skillpm.registry.layout import MAX_SOURCES, SHARDS, past_limit
from skillpm.skill.paths import folder_name
from skillpm.sources.spec import Origin, Source, parse_source
from skillpm.tables import read_text

SOURCES = "sources.txt"
# A `#` inside a source starts its ref.
_COMMENT = re.compile(r"(?:^|\s)#.*")
_LEFT_OUT = re.compile(r"\s!")


class Wanted(NamedTuple):
    source: Source
    left_out: frozenset[str]
    """The names that follow the source, each after a `!`."""


def read_sources(path: Path) -> dict[str, Wanted]:
    """Each source once, by the file that will hold its entries."""
    text = read_text(path)
    if text is None:
        raise SkillpmError(
            f"{path} does not exist", "Write the sources into it, one a line, as for `skill add`."
        )
    sources: dict[str, Wanted] = {}
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        spelling, *names = _LEFT_OUT.split(_COMMENT.sub("", line).strip())
        if spelling:
            try:
                source = _source(spelling, path.parent)
            except SkillpmError as error:
                raise SkillpmError(f"{path}, line {number}: {error.message}", error.hint) from None
            sources.setdefault(_file_for(source), Wanted(source, frozenset(map(folder_name, names))))
        if len(sources) > MAX_SOURCES:
            raise past_limit(str(path), f"{MAX_SOURCES:,} sources")
    if not sources:
        raise SkillpmError(f"{path} lists no source", "Write one source a line, as for `skill add`.")
    return sources


def _source(spelling: str, folder: Path) -> Source:
    source = parse_source(spelling, stored=True)
    if source.skill or source.at or source.version:
        hint = "Write a ref as `owner/repo#ref`, and a part of a repository as `owner/repo/folder`."
        raise SkillpmError("a listed source cannot choose a skill or a version range", hint)
    if source.origin is Origin.FOLDER:
        return source._replace(url=os.path.abspath(folder / source.url))
    return source


def _file_for(source: Source) -> str:
    """`owner+repo` for a whole GitHub repository. Any other name ends in a hash, as it drops details."""
    address = address_of(source.url)
    name = "+".join(str(address).split("/")[-2:]) if address.host else address.path.rpartition("/")[2]
    plain = re.sub(r"[^a-z0-9._+-]+", "-", name).strip("._+-")[:100] or "source"
    details = (source.ref, source.path, source.ref_and_path)
    if plain != name or address.host != GITHUB or source.origin is not Origin.GIT or any(details):
        plain += "+" + sha256(repr((source.key, *details)).encode()).hexdigest()[:8]
    return f"{SHARDS}/{plain}.json"
