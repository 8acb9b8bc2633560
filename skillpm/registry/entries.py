"""What an index says about each skill, and the file (a shard) that holds one source's entries."""

import os
import re
import shlex
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.registry.advisories import is_commit, is_digest
from skillpm.registry.layout import REBUILD, Listed, dump_rows, parse_json
from skillpm.tables import Table

VERDICTS = ("pass", "warn", "block")
MAX_TEXT = 4096
MAX_CAPABILITIES = 1000

_ON_GITHUB = re.compile(r"https://github\.com/([A-Za-z0-9][A-Za-z0-9_-]*/[A-Za-z0-9_.-]+)")


class Entry(NamedTuple):
    name: str
    source: str
    """The full URL, as a lock holds it."""
    ref: str | None
    """Set if the index follows something other than the default branch."""
    commit: str | None
    ruleset: str
    path: str
    by_path: bool
    """Whether the name alone might choose another skill of the source."""
    digest: str
    license: str | None
    size: int
    files: int
    verdict: str
    capabilities: tuple[str, ...]
    terms: str
    """The words of its description, in alphabetical order."""
    topics: str
    """The words that it uses most, the commonest first."""
    description: str | None

    @property
    def short_source(self) -> str:
        return short_spelling(self.source) + (f"#{self.ref}" if self.ref else "")

    @property
    def selector(self) -> str:
        """What `--skill` takes to choose it."""
        return f"./{self.path}" if self.by_path and self.path else self.name

    @property
    def install_command(self) -> str:
        return install_command(self.short_source, self.selector)

    def as_json(self) -> dict[str, Any]:
        hidden = ("by_path", "terms", "topics")
        facts = {key: value for key, value in self._asdict().items() if key not in hidden}
        return {**facts, "install": self.install_command}


class Shard(NamedTuple):
    source: str
    ref: str | None
    commit: str | None
    ruleset: str
    recipe: str
    """How the entries were derived. With the commit and the rule set, it tells whether they are current."""
    entries: tuple[Entry, ...]


def short_spelling(url: str) -> str:
    # With GH_HOST set, `owner/repo` would mean another host's repository.
    found = None if os.environ.get("GH_HOST") else _ON_GITHUB.fullmatch(url)
    return found[1] if found else url


def install_command(source: str, *selectors: str) -> str:
    return f"skill add {arguments_for(source, *selectors)}"


def arguments_for(source: str, *selectors: str) -> str:
    """Safe to paste into a shell. Letters of any script need no quotes."""
    words = [source, *(word for selector in selectors for word in ("--skill", selector))]
    return " ".join(word if re.fullmatch(r"[\w./:@+-]+", word) else shlex.quote(word) for word in words)


def dump_shard(shard: Shard) -> bytes:
    """What a source's entries share is written once, so that a new commit rewrites only changed skills."""
    head = {key: value for key, value in shard._asdict().items() if key != "entries" and value is not None}
    rows = (
        {
            key: value
            for key, value in entry._asdict().items()
            if key not in Shard._fields and value is not None and value is not False
        }
        for entry in shard.entries
    )
    return dump_rows(head, "skills", rows)


def shard_hash(text: str) -> str:
    """Blind to line ends and a byte-order mark, which git or an editor may change on the way."""
    from hashlib import sha256

    return sha256(text.removeprefix("\ufeff").replace("\r\n", "\n").encode()).hexdigest()


def parse_shard(text: str, where: str, listed: Listed) -> Shard:
    if shard_hash(text) != listed.sha256:
        hint = f"If the index is being published just now, try again. Otherwise: {REBUILD}"
        raise SkillpmError(f"{where} is not the file that index.json lists", hint)
    table = parse_json(text, where)
    shard = Shard(
        _required(table, "source"),
        _text(table, "ref"),
        _text(table, "commit"),
        _required(table, "ruleset"),
        _required(table, "recipe"),
        (),
    )
    if shard.source != listed.source or len(table.require("skills", list)) != listed.skills:
        raise table.error("has another source or number of skills than index.json lists", REBUILD)
    if shard.commit is not None and not is_commit(shard.commit):
        raise table.error("`commit` must be a full commit id", REBUILD)
    _check_source(table, shard)
    return shard._replace(entries=tuple(_entry(row, shard) for row in table.tables("skills")))


def _check_source(table: Table, shard: Shard) -> None:
    """The source ends up in a command that people paste, so it must be one and nothing more."""
    from skillpm.sources.spec import is_ref, parse_source

    try:
        url = parse_source(shard.source, stored=True).url
    except SkillpmError as error:
        raise table.error(error.message, REBUILD) from None
    if url != shard.source or not (shard.ref is None or is_ref(shard.ref)):
        raise table.error("`source` must be a full URL, and `ref` a branch, tag or commit", REBUILD)


def _entry(table: Table, shard: Shard) -> Entry:
    from skillpm.skill.paths import is_folder_name, path_problem

    entry = Entry(
        name=_required(table, "name"),
        source=shard.source,
        ref=shard.ref,
        commit=shard.commit,
        ruleset=shard.ruleset,
        path=_required(table, "path"),
        by_path=table.get("by_path", bool) or False,
        digest=_required(table, "digest"),
        license=_text(table, "license"),
        size=table.require("size", int),
        files=table.require("files", int),
        verdict=_required(table, "verdict"),
        capabilities=table.strings("capabilities") or (),
        terms=_text(table, "terms") or "",
        topics=_text(table, "topics") or "",
        description=_text(table, "description"),
    )
    if not is_folder_name(entry.name):
        raise table.error(f"{entry.name!r} is not a skill's name", REBUILD)
    if entry.path and (problem := path_problem(entry.path, windows=False)):
        raise table.error(f"`path` {problem}", REBUILD)
    if not is_digest(entry.digest):
        raise table.error("`digest` must be `sha256:` and 64 hex digits", REBUILD)
    if entry.verdict not in VERDICTS:
        raise table.error(f"`verdict` must be one of {', '.join(VERDICTS)}", REBUILD)
    if not (0 <= entry.size < 2**63 and 0 <= entry.files < 2**63):
        raise table.error("`size` and `files` must be counts", REBUILD)
    if len(entry.capabilities) > MAX_CAPABILITIES:
        raise table.error(f"has more than {MAX_CAPABILITIES:,} capabilities", REBUILD)
    return entry


def _text(table: Table, key: str) -> str | None:
    text = table.get(key, str)
    if text and len(text) > MAX_TEXT:
        raise table.error(f"`{key}` is longer than {MAX_TEXT:,} characters", REBUILD)
    return text


def _required(table: Table, key: str) -> str:
    return _text(table, key) or table.require(key, str)
