"""`skills.lock`: what people got."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.project.manifest import MERGE_MARKER
from skillpm.skill.paths import is_folder_name, path_problem
from skillpm.sources.spec import Origin, Source, is_ref, parse_source
from skillpm.tables import Table, parse_toml

VERSION = 1
_COMMIT = re.compile("[0-9a-f]{40}")
_DIGEST = re.compile("sha256:[0-9a-f]{64}")
_RESTORE = "Restore the file from version control, or delete it and run `skill install` to pin afresh."
_LISTS = ("required_by", "executables", "capabilities")


class Pin(NamedTuple):
    name: str
    source: str
    skill: str = ""
    """Its name upstream, where that differs."""
    version: str = ""
    ref: str = ""
    ref_requested: bool = False
    """Whether the manifest named `ref`, so that taking it out of the manifest is seen as a change."""
    commit: str = ""
    path: str = ""
    digest: str = ""
    """Empty for a folder that is versioned with the project or editable."""
    installed_digest: str = ""
    required_by: tuple[str, ...] = ()
    executables: tuple[str, ...] = ()
    capabilities: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        """Which bytes it claims to be where."""
        return f"{self.source} {self.commit} {self.path} {self.digest}"

    def as_source(self) -> Source:
        return parse_source(self.source, stored=True)


def parse_lock(text: str, where: str, repair: bool = False) -> dict[str, Pin]:
    """With `repair`, a lock that has merge markers is read as the pins of both sides."""
    if not MERGE_MARKER.search(text):
        return _pins(text, where)
    if not repair:
        raise SkillpmError(
            f"{where} has merge markers", "Run `skill install`, which repairs it from both sides."
        )
    ours, theirs = (_pins(side, f"one side of the merge in {where}") for side in _sides(text))
    both = sorted(ours.keys() & theirs.keys())
    if clashes := [name for name in both if ours[name].identity != theirs[name].identity]:
        raise CheckFailed(
            f"the two sides of the merge in {where} pin a skill differently",
            "Keep one side of that entry, then run `skill install`.",
            (f"{name}: {_described(ours[name])}, or {_described(theirs[name])}" for name in clashes),
        )
    for name in both:
        required_by = {*ours[name].required_by, *theirs[name].required_by}
        ours[name] = ours[name]._replace(required_by=tuple(sorted(required_by)))
    return theirs | ours


def lock_text(pins: Mapping[str, Pin]) -> str:
    from skillpm.project.toml_text import table_text

    always = ("path", "executables", "capabilities")
    tables = (
        {key: value for key, value in pins[name]._asdict().items() if value or key in always}
        for name in sorted(pins)
    )
    head = f"# Written by skillpm. Commit it; change it with `skill`.\nversion = {VERSION}\n"
    return head + "".join(f"\n[[skill]]\n{table_text(table)}" for table in tables)


def _described(pin: Pin) -> str:
    return f"{pin.source} at {pin.commit[:12] or pin.digest[:19] or pin.path}"


def _sides(text: str) -> tuple[str, str]:
    ours: list[str] = []
    theirs: list[str] = []
    after_marker = {"<" * 7: [ours], "|" * 7: [], "=" * 7: [theirs], ">" * 7: [ours, theirs]}
    sides = [ours, theirs]
    for line in text.split("\n"):
        if line[:7] in after_marker:
            sides = after_marker[line[:7]]
        else:
            for side in sides:
                side.append(line)
    return "\n".join(ours), "\n".join(theirs)


def _pins(text: str, where: str) -> dict[str, Pin]:
    pins: dict[str, Pin] = {}
    table = parse_toml(text, where)
    version = table.get("version", int)
    if version is not None and version > VERSION:
        raise table.error(f"it is of version {version}, and this skillpm reads {VERSION}", "Upgrade skillpm.")
    try:
        if version != VERSION:
            raise table.error(f"`version` must be the number {VERSION}")
        table.only(["version", "skill"])
        for entry in table.tables("skill"):
            pin = _pin(entry)
            if pins.setdefault(pin.name, pin) is not pin:
                raise entry.error(f"{pin.name} is locked twice")
    except SkillpmError as error:
        raise SkillpmError(error.message, _RESTORE) from None
    return pins


def _pin(table: Table) -> Pin:
    table.only(Pin._fields)
    # `capabilities` is written last, so an entry that was cut short lacks it.
    table.require("capabilities", list)
    values: dict[str, Any] = {"name": table.require("name", str), "source": table.require("source", str)}
    for key in table.values.keys() - values.keys():
        values[key] = table.strings(key) if key in _LISTS else table.get(key, type(Pin._field_defaults[key]))
    pin = Pin(**values)
    if not is_folder_name(pin.name):
        raise table.error(f"the name {pin.name!r} is not a safe folder name")
    for path in (pin.path, *pin.executables):
        if path and (problem := path_problem(path, windows=False)):
            raise table.error(f"the path {path!r} {problem}")
    try:
        source = pin.as_source()
    except SkillpmError as error:
        raise table.error(error.message) from None
    if source.ref or source.path or source.at or source.ref_and_path or (pin.ref and not is_ref(pin.ref)):
        raise table.error(f"the source or ref of {pin.name} is not as skillpm writes it")
    if (source.origin is Origin.GIT or pin.commit) and not _COMMIT.fullmatch(pin.commit):
        raise table.error(f"{pin.name} has no full `commit`")
    if (source.origin is not Origin.FOLDER or pin.digest) and not _DIGEST.fullmatch(pin.digest):
        raise table.error(f"{pin.name} has no valid `digest`")
    if bool(pin.installed_digest) != bool(pin.skill and pin.digest):
        raise table.error(f"{pin.name} has one of `skill` and `installed_digest` without the other")
    return pin
