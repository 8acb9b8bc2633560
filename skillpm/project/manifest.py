"""`skills.toml`: what people want."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.approvals import Approval, parse_approval
from skillpm.project.policy import Policy, parse_policy
from skillpm.project.targets import is_outside, parse_target
from skillpm.skill.paths import folder_name, is_folder_name, join, path_problem
from skillpm.sources.spec import Origin, Source, is_ref, parse_source
from skillpm.tables import Table, parse_toml

MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


class Entry(NamedTuple):
    name: str
    source: str
    ref: str | None = None
    version: str | None = None
    path: str | None = None
    skill: str | None = None
    """Its name upstream, where that differs."""
    agents: tuple[str, ...] | None = None
    """None for the project's."""
    enabled: bool = True
    link: bool = False
    editable: bool = False
    dependencies: bool = True
    allow: tuple[Approval, ...] = ()

    def as_source(self) -> Source:
        """The source with this entry's ref, range, path and name. A folder's path is still relative."""
        source = parse_source(self.source, stored=True)
        return source._replace(
            ref=self.ref or source.ref,
            version=self.version,
            path=join(source.path, self.path or ""),
            skill=self.skill or source.skill or (None if source.at else self.name),
        )


class Manifest(NamedTuple):
    entries: Mapping[str, Entry]
    agents: tuple[str, ...] | None = None
    policy: Policy = Policy()


def parse_manifest(text: str, where: str, is_global: bool = False) -> Manifest:
    if MERGE_MARKER.search(text):
        raise SkillpmError(f"{where} has merge markers", "Resolve the conflict, then run `skill install`.")
    table = parse_toml(text, where)
    table.only(["agents", "skills", "policy"])
    entries: dict[str, Entry] = {}
    for key, values in table.table("skills").values.items():
        entry = _entry(key, Table(values, f"{where}, skill {key!r}"), is_global)
        if entries.setdefault(entry.name, entry) is not entry:
            raise table.error(f"two skills are named {entry.name!r}, apart from letter case")
    return Manifest(entries, _targets(table, is_global), parse_policy(table.table("policy")))


def entry_name(key: str) -> str:
    return key.strip().lower()


def _entry(key: str, table: Table, is_global: bool) -> Entry:
    table.only(Entry._fields[1:])
    name = entry_name(key)
    if not is_folder_name(name):
        raise table.error("that is not a safe folder name", f"Call it {folder_name(name)!r}.")
    ref, version, path, skill = (
        (table.get(field, str) or "").strip() or None for field in ("ref", "version", "path", "skill")
    )
    if path:
        path = path.replace("\\", "/").removeprefix("./").rstrip("/")
        path = "" if path == "." else path
    if path and (problem := path_problem(path, windows=False)):
        raise table.error(f"`path` {problem}")
    if ref and not is_ref(ref):
        raise table.error("`ref` is not the name of a branch, tag or commit", "A range goes in `version`.")
    entry = Entry(
        name,
        table.require("source", str).strip(),
        ref,
        version,
        path,
        skill,
        _targets(table, is_global),
        enabled=table.get("enabled", bool) is not False,
        link=bool(table.get("link", bool)),
        editable=bool(table.get("editable", bool)),
        dependencies=table.get("dependencies", bool) is not False,
        allow=tuple(map(parse_approval, table.tables("allow"))),
    )
    try:
        source = entry.as_source()
    except SkillpmError as error:
        raise table.error(error.message, error.hint) from None
    if source.ref and version:
        raise table.error("has both a ref and a `version`", "Keep one of them.")
    if source.origin is Origin.FOLDER and (ref or version):
        raise table.error("a folder has no `ref` or `version`", "For a git repository, use a file:// URL.")
    if entry.editable and source.origin is not Origin.FOLDER:
        raise table.error("only a folder can be `editable`")
    return entry


def _targets(table: Table, is_global: bool) -> tuple[str, ...] | None:
    texts = table.strings("agents")
    if texts is None:
        return None
    try:
        targets = tuple(dict.fromkeys(map(parse_target, texts)))
    except SkillpmError as error:
        raise table.error(error.message, error.hint) from None
    for target in targets:
        if is_outside(target) and not is_global:
            hint = "Write a folder of the project as ./folder. Name any other with `skill install --dir`."
            raise table.error(f"`agents` names {target!r}, which is not a folder of the project", hint)
    return targets
