"""Changing `skills.toml` so that every line which need not change stays as it was written."""

import re
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from typing import Any, NamedTuple

import rtoml

from skillpm.errors import SkillpmError
from skillpm.project.approvals import parse_approval
from skillpm.project.manifest import Entry, Manifest, entry_name
from skillpm.project.scope import MANIFEST
from skillpm.project.toml_text import table_text
from skillpm.tables import Table

# A table's header, with the comment lines right above it.
_HEADER = re.compile(r"^((?:[ \t]*#.*\n)*)(?:[ \t]*\[\[?([^\n\[\]]+)\]\]?[ \t]*(?:#.*)?$)?", re.MULTILINE)
_ENTRY_KEY = re.compile(r"""\s*skills\s*\.\s*(?:"([^"]*)"|'([^']*)'|([\w-]+))""")

_Changes = Mapping[str, tuple[Entry | None, Entry | None]]


class _Block(NamedTuple):
    name: str | None
    comment: str
    text: str


def cannot_edit(where: str) -> SkillpmError:
    hint = "Give each skill a [skills.NAME] table of its own, and try again."
    return SkillpmError(f"{where} is laid out in a way that skillpm cannot edit safely", hint)


def edited_manifest(text: str, old: Manifest, new: Manifest) -> str:
    """`text`, which reads as `old`, with the agents and entries of `new`."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    plain = text.removeprefix(mark).replace("\r\n", "\n")
    plain += "\n" if plain and not plain.endswith("\n") else ""
    pairs = ((name, (old.entries.get(name), new.entries.get(name))) for name in {*old.entries, *new.entries})
    changes = dict(sorted((name, pair) for name, pair in pairs if pair[0] != pair[1]))
    agents = new.agents if new.agents != old.agents else None
    try:
        plain = _block_by_block(plain, changes, agents) or _rewritten(plain, changes, agents, inline=True)
    except ValueError:
        # The reader takes layouts, such as an inline table over several lines, that tomlkit does not.
        raise cannot_edit(MANIFEST) from None
    return mark + (plain.replace("\n", "\r\n") if "\r\n" in text else plain)


def _block_by_block(text: str, changes: _Changes, agents: tuple[str, ...] | None) -> str | None:
    """None for a layout that cannot be cut at its headers, such as one with inline tables.

    tomlkit gives a comment to the table above it and cannot insert in order, so it is kept to one block.
    """
    head, *blocks = _blocks(text)
    names = [block.name for block in blocks]
    if any(old and names.count(name) != 1 for name, (old, _) in changes.items()):
        return None
    added = [new for old, new in reversed(list(changes.values())) if new and not old]
    last_entry = max((at for at, name in enumerate(names) if name), default=len(names) - 1)
    with suppress(ValueError, LookupError):
        parts = [head.text if agents is None else _with_agents(head.text, agents)]

        def add_before(name: str | None) -> None:
            while added and (name is None or added[-1].name < name):
                parts[-1] = _spaced(parts[-1])
                parts.append(_spaced(_entry_text(added.pop())))

        for position, block in enumerate(blocks):
            if block.name or position > last_entry:
                add_before(block.name)
            if block.name is None or block.name not in changes:
                parts.append(block.comment + block.text)
            elif changes[block.name][1]:
                parts.append(block.comment + _rewritten(block.text, {block.name: changes[block.name]}, None))
            else:
                comments = "".join(re.findall(r"^[ \t]*#.*\n+", block.text, re.MULTILINE))
                parts += filter(None, [_spaced(block.comment), comments])
        add_before(None)
        edited = "".join(parts).rstrip("\n") + "\n"
        rtoml.loads(edited)
        return edited
    return None


def _blocks(text: str) -> list[_Block]:
    """What comes before the first table, then each table; an entry and its approvals are one block."""
    starts: list[tuple[str | None, int, int]] = [(None, 0, 0)]
    for header in _HEADER.finditer(text):
        key = _ENTRY_KEY.match(header[2] or "")
        name = key and entry_name(key[1] or key[2] or key[3] or "")
        if header[2] and (name is None or name != starts[-1][0]):
            starts.append((name, header.start(), header.end(1)))
    ends = [start for _, start, _ in starts[1:]] + [len(text)]
    return [
        _Block(name, text[start:at], text[at:end])
        for (name, start, at), end in zip(starts, ends, strict=True)
    ]


def _spaced(text: str) -> str:
    return text + "\n" if text and not text.endswith("\n\n") else text


def _with_agents(head: str, agents: tuple[str, ...]) -> str:
    if "agents" in rtoml.loads(head):
        return _rewritten(head, {}, agents)
    return _spaced(head + table_text({"agents": agents}))


def _fields(entry: Entry) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    values = entry._asdict()
    return {key: values[key] for key in Entry._fields[1:-1] if values[key] != Entry._field_defaults.get(key)}


def _entry_text(entry: Entry) -> str:
    key = table_text({entry.name: 0}).rpartition(" = ")[0]
    approvals = (f"\n[[skills.{key}.allow]]\n{table_text(approval.as_table())}" for approval in entry.allow)
    return f"[skills.{key}]\n{table_text(_fields(entry))}{''.join(approvals)}"


def _rewritten(text: str, changes: _Changes, agents: tuple[str, ...] | None, inline: bool = False) -> str:
    """With `inline`, approvals get no headers, which an entry without a header of its own cannot have."""
    import tomlkit

    body = text.rstrip("\n")
    document = tomlkit.parse(body + "\n")
    if agents is not None:
        document["agents"] = list(agents)
    for name, (old, new) in changes.items():
        skills: Any = document.setdefault("skills", tomlkit.table(is_super_table=True))
        key = next((key for key in skills if entry_name(key) == name), name)
        if new is None:
            del skills[key]
            continue
        if old is None:
            skills[key] = {"source": new.source}
        _update(skills[key], old or Entry(name, new.source), new, inline)
    return tomlkit.dumps(document).rstrip("\n") + (text[len(body) :] or "\n")


def _update(table: MutableMapping[str, Any], old: Entry, new: Entry, inline: bool) -> None:
    import tomlkit

    before, after = _fields(old), _fields(new)
    for key in before.keys() - after.keys():
        del table[key]
    for key, value in after.items():
        if before.get(key) != value:
            table[key] = list(value) if isinstance(value, tuple) else value
    if old.allow != new.allow:
        written = [each.unwrap() for each in table.pop("allow", ())]
        with_reasons = {parse_approval(Table(values, "")): values for values in written}
        if new.allow:
            approvals = tomlkit.array() if inline else tomlkit.aot()
            approvals.extend(with_reasons.get(approval, approval.as_table()) for approval in new.allow)
            table["allow"] = approvals
