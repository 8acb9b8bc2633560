"""Asking skills.sh. Only `search --remote` imports this, so no other query leaves the machine."""

import os
from typing import Any, NamedTuple
from urllib.parse import urlencode

from skillpm.errors import SkillpmError
from skillpm.registry.address import address_of
from skillpm.registry.entries import install_command, short_spelling
from skillpm.registry.layout import parse_json
from skillpm.skill.paths import folder_name
from skillpm.sources.http import Http
from skillpm.sources.spec import Origin, parse_source

SKILLS_SH = "https://skills.sh"
_MAX_REPLY_BYTES = 4 * 2**20


class RemoteSkill(NamedTuple):
    name: str
    source: str
    installs: int | None
    """As skills.sh counts them."""

    @property
    def short_source(self) -> str:
        return short_spelling(self.source)

    @property
    def selector(self) -> str:
        return self.name

    @property
    def install_command(self) -> str:
        return install_command(self.short_source, self.name)


def search_remote(query: str, owners: tuple[str, ...], limit: int) -> list[RemoteSkill]:
    site = (os.environ.get("SKILLPM_SEARCH_URL") or SKILLS_SH).rstrip("/")
    asked = {"q": query, "limit": limit, **({"owner": owners[0]} if len(owners) == 1 else {})}
    with Http() as http:
        reply = http.get(f"{site}/api/search?{urlencode(asked, errors='replace')}", _MAX_REPLY_BYTES)
    try:
        rows = parse_json(reply.body.decode(errors="replace"), f"the reply of {site}").require("skills", list)
    except SkillpmError as error:
        raise SkillpmError(error.message, "Try again later, or leave out --remote.") from None
    skills = (skill for row in rows if isinstance(row, dict) and (skill := _skill(row)))
    return [skill for skill in skills if not owners or address_of(skill.source).owner in owners][:limit]


def _skill(row: dict[str, Any]) -> RemoteSkill | None:
    """None for a row that could not be installed. A stranger's row may not point into this machine."""
    name, text, installs = row.get("name"), row.get("source"), row.get("installs")
    if not isinstance(name, str) or not isinstance(text, str) or not name.strip():
        return None
    try:
        source = parse_source(text, stored=True)
    except SkillpmError:
        return None
    if source.origin is Origin.FOLDER or not source.url.startswith("https://"):
        return None
    return RemoteSkill(folder_name(name), source.url, installs if type(installs) is int else None)
