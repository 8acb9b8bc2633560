"""Which model to use and the limits on running: flags, then environment, then project, then user."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.folders import config_dir
from skillpm.project.scope import Scope
from skillpm.reporter import Reporter
from skillpm.runtime.formats.fields import Fault, Fields
from skillpm.runtime.formats.pipeline import MAX_RETRIES
from skillpm.tables import Table, read_text, user_config

TOKEN_VARIABLE = "SKILLPM_SERVE_TOKEN"
MAX_CONCURRENCY = 256


class Service(NamedTuple):
    factory: str
    """An import path, such as `package.module:name`."""
    arguments: dict[str, Any]
    path: str | None
    """A folder to import it from."""


class Settings(NamedTuple):
    base_url: str = ""
    api_key_env: str = "OPENAI_API_KEY"
    model: str = ""
    temperature: float | None = None
    global_prompt: str = ""
    context_window: int = 128_000
    scan_path: tuple[Path, ...] = ()
    """The project's; searched after its agents' folders."""
    user_scan_path: tuple[Path, ...] = ()
    hot_reload: bool = False
    max_execution_time: float | None = None
    max_retries: int = 2
    concurrency: int = 10
    services: Mapping[str, Service] = {}
    forced_temperature: float | None = None
    """From a flag, so it also overrides a pipeline's own."""

    def time_limit(self, own: float | None, default: float) -> float:
        return own or self.max_execution_time or default

    def command_environment(self) -> dict[str, str]:
        """For shell steps and scripts: the user's variables, without skillpm's own secrets."""
        withheld = (self.api_key_env, "OPENAI_API_KEY", TOKEN_VARIABLE)
        return {name: value for name, value in os.environ.items() if name not in withheld}


# For each file, the setting that a dotted key gives. Whatever a project's files lack here, they cannot set.
_RUNTIME_KEYS = {f"runtime.{name}": name for name in ("max_execution_time", "max_retries", "concurrency")}
_MODEL_KEYS = ("base_url", "api_key_env", "temperature", "global_prompt", "context_window")
_USER_KEYS = {
    "model.name": "model",
    **{f"model.{name}": name for name in _MODEL_KEYS},
    "runtime.scan_path": "user_scan_path",
    "runtime.hot_reload": "hot_reload",
    **_RUNTIME_KEYS,
}
_PROJECT_KEYS = {
    "ponytail.yaml": {
        "model.model_name": "model",
        "model.temperature": "temperature",
        "skills.scan_path": "scan_path",
        "skills.hot_reload": "hot_reload",
        **_RUNTIME_KEYS,
    },
    ".ponytail/config.json": {
        "model": "model",
        "contextWindow": "context_window",
        "global_prompt": "global_prompt",
    },
}
_PERSONAL = re.compile(r"(?i)url|base|endpoint|key|token$|host|port|address|listen|service|provider|proxy")


def load_settings(scope: Scope, reporter: Reporter, flags: Mapping[str, Any] = {}) -> Settings:
    """`flags` holds settings by name; None means not given."""
    config = user_config()
    sections = {name: config.table(name).values for name in ("model", "runtime")}
    values = _read(sections, _USER_KEYS, config.where, reporter)
    values["user_scan_path"] = tuple(
        config_dir() / os.path.expanduser(folder) for folder in values.get("user_scan_path", ())
    )
    if not scope.is_global:
        project = scope.root
        for name, keys in _PROJECT_KEYS.items():
            values |= _read(_parse(project / name), keys, str(project / name), reporter)
        values["scan_path"] = tuple(_inside(project, values.get("scan_path", ()), reporter))
    given = {"base_url": os.environ.get("OPENAI_BASE_URL"), "model": os.environ.get("SKILLPM_MODEL")}
    for layer in (given, flags):
        values |= {name: value for name, value in layer.items() if value not in (None, "")}
    return Settings(**values, services=_services(config.table("services")))


def _parse(path: Path) -> object:
    text = (read_text(path) or "").removeprefix("\ufeff")
    if not text.strip():
        return {}
    from skillpm.skill.frontmatter import InvalidYaml, load_yaml

    try:
        return json.loads(text) if path.suffix == ".json" else load_yaml(text) or {}
    except InvalidYaml as error:
        problem = f"is not valid YAML on line {error.line}: {error}"
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON: {error}"
    raise SkillpmError(f"{path} {problem}", "Correct the file and try again.")


def _read(content: object, keys: Mapping[str, str], where: str, reporter: Reporter) -> dict[str, Any]:
    faults: list[Fault] = []
    flat: dict[str, Any] = {}
    for section, value in Fields(content, faults).values.items():
        if isinstance(value, dict):
            flat |= {f"{section}.{key}": entry for key, entry in value.items()}
        elif value is not None:
            flat[str(section)] = value
    fields = Fields(flat, faults)
    values = {keys[key]: _value(fields, key, keys[key]) for key in flat if key in keys}
    if faults:
        details = (fault.message for fault in faults)
        raise SkillpmError(f"{where} is not valid", "Correct the file and try again.", details)
    if ignored := [key for key in flat if key not in keys]:
        reason = f"it can set {', '.join(keys)}"
        if keys is not _USER_KEYS and any(map(_PERSONAL.search, ignored)):
            reason = "a project cannot choose an endpoint, a key, a service or a listening address"
        reporter.warn(f"ignored {', '.join(ignored)} in {where}: {reason}")
    return {name: value for name, value in values.items() if value is not None}


def _value(fields: Fields, key: str, setting: str) -> object:
    match setting:
        case "temperature":
            return fields.number(key, 0, 2)
        case "context_window":
            return fields.whole(key, 1, 100_000_000)
        case "max_execution_time":
            return fields.seconds(key)
        case "max_retries":
            return fields.whole(key, 0, MAX_RETRIES)
        case "concurrency":
            return fields.whole(key, 1, MAX_CONCURRENCY)
        case "hot_reload":
            return fields.get(key, bool, False)
        case "scan_path" | "user_scan_path":
            return fields.texts(key)
    return fields.get(key, str, "").strip() or None


def _inside(project: Path, folders: tuple[str, ...], reporter: Reporter) -> Iterator[Path]:
    for folder in folders:
        path = (project / os.path.expanduser(folder.replace("\\", "/"))).resolve()
        if path.is_relative_to(project.resolve()):
            yield path
        else:
            reporter.warn(
                f"ignored the scan path {folder}: only your own config can name one outside the project"
            )


def _services(table: Table) -> dict[str, Service]:
    services = {}
    for name, value in table.values.items():
        entry = Table({"factory": value}, table.where) if isinstance(value, str) else table.table(name)
        entry.only(("factory", "arguments", "path"))
        folder = entry.get("path", str)
        services[name] = Service(
            entry.require("factory", str),
            entry.get("arguments", dict) or {},
            folder and str(config_dir() / os.path.expanduser(folder)),
        )
    return services
