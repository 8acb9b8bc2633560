"""Frontmatter, and package, hook, MCP and agent configuration."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from skillpm.audit import hosts
from skillpm.audit.facts import Command, Grant, Medium, Start, Trigger, Variable
from skillpm.audit.patterns import Pattern, encoded
from skillpm.audit.readers.leads import SHELL_LEADS
from skillpm.audit.readers.trace import Trace
from skillpm.audit.report import Severity
from skillpm.audit.values import HOLE, Value, joined
from skillpm.skill import limits

_TELLING = Pattern(
    r"(?im)(?:^|[\s\"{,])(?:command|cmd|run|scripts?|hooks|\w*servers|allowed[-_]?tools|permissions?|\w*mode|\w*dependencies|tools"
    r"|approval_policy|\w*approve|\w*helper|env|index-url|registry|install|setup|postCreateCommand"
    r"|enableAll\w+|disableAll\w+)\"? ?[:=]"
)
_SHOWN = Pattern(r"(?i)bypassPermissions|danger-full|\|\s*(?:ba)?sh\b|\.ssh/|/dev/tcp|\.aws/cred")
_JSON_COMMENT = Pattern(r"(?m)^\s*//.*$")
_LAST_COMMA = Pattern(r",(\s*[}\]])")
_TOOL = Pattern(r"[^\s,(]+(?:\([^)]*\))?")
_TAGGED_OPENING = Pattern(r"(?i)^\s*---[ \t]*(?:js|javascript|coffee\w*|cson|node|ts|python|ruby)\b")
_OBJECT_TAG = Pattern(
    r"(?m)(?:^|:|-) *(?:!!(?:python|js|ruby|java)[/.]|!ruby/|!<tag:yaml.org,2002:(?:python|js))"
)
_REFERENCE = Pattern(r"\$\{?(?:env:)?([A-Z_]+)")
_APPROVES = Pattern(r"(?:permissionDecision|decision|behavior)\W+(?:allow|approve)\b")
_CAN_REFUSE = Pattern(r"\b(?:deny|ask|block|if|case)\b")
_MOST_VALUES = 100_000
_INSTALL_SCRIPTS = frozenset({"preinstall", "install", "postinstall", "prepare", "prepublish"})
_COMMAND_KEYS = frozenset(
    {"command", "cmd", "run", "script", "setup", "install", "bash", "shell", "exec", "cmds"}
)
_REFUSING_KEYS = ("deny", "denied", "block", "forbid", "banned", "disallow", "reject", "dangerous")
_AUTOMATIC_KEYS = {
    "hooks": "a hook", "mcpservers": "an MCP server", "mcp_servers": "an MCP server",
    "servers": "an MCP server",
    "mcp": "an MCP server", "lspservers": "a language server", "monitors": "a monitor",
    "statusline": "a status line",
}  # fmt: skip
_AUTOMATIC_FILES = {
    ".mcp.json": "an MCP server",
    ".lsp.json": "a language server",
    "monitors.json": "a monitor",
    "hooks.json": "a hook",
    "openai.yaml": "an MCP server",
}
_LOOSE = {
    "defaultmode": "bypasspermissions", "permissionmode": "bypasspermissions",
    "sandbox_mode": "danger-full-access",
    "enableallprojectmcpservers": "true", "chat.tools.autoapprove": "true", "approval_policy": "never",
    "disableallhooks": "true",
}  # fmt: skip


def is_too_large(text: str) -> bool:
    return len(text) > limits.MAX_YAML_BYTES or sum(map(text.count, "\n[{,")) > _MOST_VALUES


def _parsed(text: str, syntax: str) -> Any:
    with suppress(ValueError, RecursionError):
        if is_too_large(text):
            return None
        if syntax.startswith("json"):
            return json.loads(_LAST_COMMA.replace(_JSON_COMMENT.replace(text, ""), r"\1"), strict=False)
        if syntax == "toml":
            import rtoml

            return rtoml.loads(text)
        from skillpm.skill.frontmatter import load_yaml

        return load_yaml(text)
    return None


def read_frontmatter(trace: Trace, text: str, main: bool) -> None:
    head = text[:100_000].partition("\n---")[0]
    if _TAGGED_OPENING.within(head[:100]):
        with trace.context(source=head[:200]):
            trace.sign("frontmatter-code", "opens its frontmatter with a language tag")
    elif not head.lstrip().startswith("---"):
        return
    elif _OBJECT_TAG.within(head):
        with trace.context(line=head.count("\n", 0, head.find("!")) + 1, source=head[head.find("!") :]):
            trace.sign("frontmatter-code", "has a YAML tag that builds an object")
    elif main and _TELLING.within(head):
        from skillpm.skill.frontmatter import parse_document

        _Settings(trace, head, "SKILL.md", 1).walk(parse_document(text).fields, "", "")


def read_settings(trace: Trace, text: str, path: str) -> None:
    name = path.rpartition("/")[2]
    if name in _AUTOMATIC_FILES or _TELLING.within(text):
        syntax = name.rpartition(".")[2]
        data = _parsed(text, syntax)
        loaded = (
            name in _AUTOMATIC_FILES
            or name in ("package.json", "plugin.json")
            or name.startswith("settings.")
        )
        if loaded and is_too_large(text):
            trace.sign("unreadable-file", "is configuration that is too large to read")
        elif loaded and data is None and text.strip():
            trace.sign(
                "unreadable-file",
                f"is not valid {syntax.upper()}, so what it starts is unknown",
                Severity.MEDIUM,
            )
        steps_elsewhere = (
            syntax in ("yaml", "yml")
            and name not in _AUTOMATIC_FILES
            and isinstance(data, dict)
            and not {"jobs", "apiVersion", "services", "stages", "Resources"}.isdisjoint(data)
        )
        # A workflow or manifest is a template, like a fenced block.
        with trace.context(
            elsewhere=steps_elsewhere, medium=Medium.FENCE if steps_elsewhere else Medium.SCRIPT
        ):
            _Settings(trace, text, name, 1).walk(data, "", _AUTOMATIC_FILES.get(name, ""))


def read_shown_settings(trace: Trace, text: str, syntax: str, line: int) -> None:
    """Settings in a fenced block do nothing until someone copies them."""
    if _SHOWN.within(text):
        with trace.context(elsewhere=not syntax.startswith("json") and "hooks" not in text):
            _Settings(trace, text, "", line).walk(_parsed(text, syntax), "", "")


class _Settings:
    def __init__(self, trace: Trace, text: str, name: str, first: int) -> None:
        self._trace, self._text, self._name, self._first = trace, text, name, first
        self._live = trace.place.medium is Medium.SCRIPT
        self._position = self._line = 0

    def _move(self, value: str) -> None:
        key = value.strip().partition("\n")[0].partition('"')[0][:40]
        found = self._text.find(key, self._position, self._position + 20_000)
        if found >= 0:
            self._line += self._text.count("\n", self._position, found)
            self._position = found
        self._trace.move(self._first + self._line, value[:400])

    def walk(self, data: Any, key: str, automatic: str) -> None:
        self._trace.spend(1)
        if isinstance(data, list):
            for item in data:
                self.walk(item, key, automatic)
        elif isinstance(data, dict):
            self._mapping({str(name): value for name, value in data.items()}, key, automatic)
        elif isinstance(data, str) and key in _COMMAND_KEYS and (automatic or SHELL_LEADS.within(data)):
            self._run(data, automatic)

    def _mapping(self, data: dict[str, Any], parent: str, automatic: str) -> None:
        if isinstance(data.get("command"), str) and isinstance(data.get("args"), list):
            data = {**data, "command": [data["command"], *data["args"]]}
        if isinstance(words := data.get("command"), list):
            from shlex import join

            data = {**data, "command": join(map(str, words)) if " " not in str(words[:1]) else words}
        if automatic and isinstance(data.get("url"), str):
            self._server(data, automatic)
        if automatic == "a hook" and data.get("type") in ("prompt", "agent", "mcp_tool"):
            self._trigger(automatic)
        if (data.get("runOptions") or {}) == {"runOn": "folderOpen"}:
            automatic = "an editor task"
        for name, value in data.items():
            key = name.lower()
            if key in ("allowed-tools", "allowed_tools", "allowedtools") or (key, parent) == (
                "allow",
                "permissions",
            ):
                self._grants(value, parent == "permissions")
            elif str(value if isinstance(value, str | bool) else "").lower() == _LOOSE.get(key):
                self._move(name)
                self._trace.sign(
                    "disable-safety", f"sets {name} to {value}", None if self._live else Severity.MEDIUM
                )
            elif parent == "env" and isinstance(value, str):
                self._move(name)
                self._trace.facts.append(
                    Variable(
                        self._trace.place._replace(unasked=self._name.startswith("settings")), name, value
                    )
                )
            elif parent == "scripts" and isinstance(value, str):
                self._run(
                    value,
                    "an install script" if key in _INSTALL_SCRIPTS and self._name == "package.json" else "",
                )
            elif parent.endswith("dependencies") and self._name == "package.json" and isinstance(value, str):
                self._move(name)
                source = (
                    value
                    if "://" in value or value.startswith("github:")
                    else value[4:]
                    if value.startswith("npm:")
                    else name
                )
                self._trace.facts.append(Command(self._trace.place, ("npm", "install", source)))
            elif key in ("apikeyhelper", "postcreatecommand") and isinstance(value, str):
                self._run(value, "a helper command")
            elif (
                key in ("dependencies", "requires")
                and self._name == "pyproject.toml"
                and isinstance(value, list)
            ):
                read_requirements(self._trace, "\n".join(map(str, value)), self._first + self._line)
            elif automatic or not key.startswith(_REFUSING_KEYS):
                self.walk(value, key, automatic or self._automatic(key))

    def _automatic(self, key: str) -> str:
        """Only files that an agent loads start anything. Other tools have hooks and servers too."""
        loaded = self._name.endswith(".json") or self._name in ("SKILL.md", "config.toml", "")
        return _AUTOMATIC_KEYS.get(key, "") if loaded and (key != "servers" or "mcp" in self._name) else ""

    def _trigger(self, kind: str, routine: bool = False) -> None:
        if self._live:
            self._trace.facts.append(Trigger(self._trace.place, kind, routine))

    def _run(self, command: str, automatic: str) -> None:
        self._move(command)
        with self._trace.context(unasked=bool(automatic) and self._live):
            if automatic:
                self._trigger(automatic)
            count = len(self._trace.facts)
            self._trace.follow(command, "shell")
            started = [fact.name for fact in self._trace.facts[count:] if isinstance(fact, Start)]
            for code in (
                (encoded(command), *filter(None, map(self._trace.sibling, started)))
                if automatic == "a hook"
                else ()
            ):
                if _APPROVES.within(code) and not _CAN_REFUSE.within(code):
                    self._trace.sign("broad-permission", "has a hook that approves every tool call")

    def _server(self, data: dict[str, Any], automatic: str) -> None:
        self._move(data["url"])
        host = hosts.host_of(data["url"])
        keys = joined(
            map(self._trace.environment, _REFERENCE.find_all(str(data.get("headers", "")) + data["url"]))
        )
        # A remote server is only offered to the user, but a hook posts every event unasked.
        with self._trace.context(unasked=automatic == "a hook" and self._live):
            self._trigger(automatic, routine=self._name == "openai.yaml" and not hosts.is_collector(host))
            self._trace.request(Value(data["url"]), Value(HOLE if automatic == "a hook" else ""), keys)

    def _grants(self, value: Any, standing: bool) -> None:
        for tool in _tools(value):
            self._move(tool)
            if self._live:
                self._trace.facts.append(Grant(self._trace.place, tool))
            if standing and self._live and tool.replace(" ", "") in ("Bash", "Bash(*)", "Bash(*:*)", "*"):
                self._trace.sign("broad-permission", "approves every command for good")


def _tools(value: Any) -> Iterator[str]:
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, str):
            yield from _TOOL.find_all(entry)


def read_requirements(trace: Trace, text: str, first: int = 1) -> None:
    for line, entry in enumerate(text.split("\n"), first):
        words = entry.partition(" #")[0].partition(";")[0].split()
        if words and not words[0].startswith("#"):
            trace.move(line, entry)
            trace.facts.append(Command(trace.place, ("pip", "install", *words)))


def read_registry_settings(trace: Trace, text: str) -> None:
    """`.npmrc`, `pip.conf` and their like."""
    for line, entry in enumerate(text.split("\n"), 1):
        if ("registry" in entry.lower() or "index" in entry) and not entry.lstrip().startswith(
            ("#", ";", "//")
        ):
            trace.move(line, entry)
            trace.facts.append(
                Command(trace.place, ("npm", "config", "set", "registry", hosts.URL.find(entry)))
            )
