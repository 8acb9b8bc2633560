"""The skill folders that a Claude Code plugin or marketplace manifest points to."""

import json
import posixpath
from typing import Any

from skillpm.skill.listing import Listing, Mode
from skillpm.skill.paths import join

_MARKETPLACE = ".claude-plugin/marketplace.json"
_PLUGIN = ".claude-plugin/plugin.json"
_MAX_MANIFEST_BYTES = 8 * 2**20


def plugin_manifests(listing: Listing, base: str) -> list[str]:
    return [
        path
        for path in listing.under(base)
        if path.endswith((_MARKETPLACE, _PLUGIN)) and listing.modes[path] is Mode.FILE
    ]


def declared_folders(listing: Listing, base: str) -> set[str]:
    """Folders that are a skill or a parent of some. Plugins kept in other sources are never followed."""
    folders: set[str] = set()
    for path, file in listing.load(plugin_manifests(listing, base)).items():
        root = posixpath.dirname(posixpath.dirname(path))
        try:
            manifest = _object(json.loads(file.text()) if file.size <= _MAX_MANIFEST_BYTES else None)
        except (ValueError, RecursionError):
            continue  # The manifest only adds places to look; the ordinary ones are still searched.
        if path.endswith(_PLUGIN):
            folders |= _skill_folders(root, manifest)
            continue
        plugin_root = _object(manifest.get("metadata")).get("pluginRoot")
        for plugin in map(_object, _list(manifest.get("plugins"))):
            source = plugin.get("source")
            if isinstance(source, str):
                if isinstance(plugin_root, str) and not source.startswith("."):
                    source = join(plugin_root, source)
                folders |= _skill_folders(join(root, source), plugin)
    return folders


def _skill_folders(root: str, plugin: dict[str, Any]) -> set[str]:
    listed = [folder for folder in _list(plugin.get("skills")) if isinstance(folder, str)]
    return {posixpath.normpath(join(root, folder)) for folder in [*listed, "skills"]}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
