"""What in an agent's own settings switches a skill or a folder off. A damaged file counts as empty."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.tables import read_text

_STRING_OR_COMMENT = re.compile(
    r'("(?:[^"\\]|\\.)*+(?:"|\\?\Z))|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*[]}])', re.DOTALL
)


class Switch(NamedTuple):
    reason: str
    fix: str


Switches = Callable[[str, Path], Switch | None]
"""From a skill's name and its SKILL.md to what has switched it off."""


def claude_code_switches(home: Path, project: Path) -> Switches:
    files = [home / "settings.json", project / "settings.json", project / "settings.local.json"]
    overrides = {
        name: (value, file)
        for file in files
        for name, value in _get(_read(file), dict, "skillOverrides").items()
    }

    def switch(name: str, _file: Path) -> Switch | None:
        value, file = overrides.get(name, ("on", None))
        if value not in ("off", "user-invocable-only"):
            return None
        return Switch(f"`skillOverrides` has it as {value}", f"Remove that entry from {file}.")

    return switch


def codex_switches(home: Path) -> Switches:
    config = home / "config.toml"
    enabled = {}
    for entry in _get(_read(config), list, "skills", "config"):
        path = _get(entry, str, "path").replace("\0", "")
        key = os.path.realpath(os.path.expanduser(path)) if path else _get(entry, str, "name")
        enabled[key] = not isinstance(entry, dict) or entry.get("enabled") is not False

    def switch(name: str, file: Path) -> Switch | None:
        if enabled.get(name, True) and enabled.get(os.path.realpath(file), True):
            return None
        return Switch("`[[skills.config]]` has it as not enabled", f"Remove that entry from {config}.")

    return switch


def opencode_switches(folders: Iterable[Path]) -> Switches:
    """`permission.skill` is one action, or actions by pattern of which the last that matches holds."""
    rules = []
    for file in (folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")):
        value = _get(_read(file), dict, "permission").get("skill", {})
        by_pattern = value if isinstance(value, dict) else {"*": value}
        rules += [(pattern, action, file) for pattern, action in by_pattern.items()]

    def switch(name: str, _file: Path) -> Switch | None:
        for pattern, action, file in reversed(rules):
            if fnmatchcase(name, pattern):
                denial = Switch(f"`permission.skill` denies {pattern}", f"Allow it in {file}.")
                return denial if action == "deny" else None
        return None

    return switch


def opencode_exclusion(folder: str) -> Switch | None:
    variables = ["OPENCODE_DISABLE_EXTERNAL_SKILLS"]
    if folder == ".claude":
        variables += ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"]
    for variable in variables:
        if os.environ.get(variable, "").lower() in ("1", "true"):
            return Switch(f"{variable} is set", f"Unset {variable}.")
    return None


class Gemini:
    def __init__(self, home: Path, workspace: Path) -> None:
        self._files = {"user": home / "settings.json"}
        user = _read(self._files["user"])
        self.distrust = None
        if not _is_trusted(workspace, home, user):
            self.distrust = Switch(
                "it does not trust this folder",
                "Start it here and trust the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true.",
            )
        else:
            self._files["workspace"] = workspace / ".gemini/settings.json"
        self._skills = {scope: _get(_read(file), dict, "skills") for scope, file in self._files.items()}

    def disabled(self, name: str, _file: Path) -> Switch | None:
        enabled = {scope: skills["enabled"] for scope, skills in self._skills.items() if "enabled" in skills}
        if enabled and enabled[scope := list(enabled)[-1]] is False:
            return Switch("`skills.enabled` is false", f"Remove that setting from {self._files[scope]}.")
        for scope, skills in self._skills.items():
            if name.lower() in (str(listed).lower() for listed in _get(skills, list, "disabled")):
                return Switch(
                    "`skills.disabled` lists it", f"Remove it from that list in {self._files[scope]}."
                )
        return None


def _is_trusted(workspace: Path, home: Path, user: object) -> bool:
    forced = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if forced == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if forced == "true" or _get(user, dict, "security", "folderTrust").get("enabled") is False:
        return True
    rules = _get(
        _read(Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json")), dict
    )
    for path in sorted((path for path in rules if "\0" not in path), key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if workspace.resolve().is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _read(file: Path) -> object:
    """TOML, or JSON with the comments and trailing commas that agents allow."""
    try:
        text = (read_text(file) or "").removeprefix("\ufeff")
        if file.suffix == ".toml":
            return tomllib.loads(text)
        # Twice, because a comment may stand between a trailing comma and its bracket.
        return json.loads(_STRING_OR_COMMENT.sub(r"\1", _STRING_OR_COMMENT.sub(r"\1", text)))
    except (OSError, ValueError, RecursionError, SkillpmError):
        return {}


def _get(value: object, kind: type, *keys: str) -> Any:
    """The value under `keys` if it is of that kind, else an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()
