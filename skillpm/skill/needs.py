"""What a skill needs beside itself, and which of that this machine lacks. Nothing here starts a process."""

import json
import os
import posixpath
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.skill.model import Kind, Skill
from skillpm.skill.paths import is_use_artifact
from skillpm.skill.tree import Tree

METADATA_KEYS = ("openclaw", "clawdbot", "clawdis")
_INSTALLERS = {
    "brew": ("formula", "brew install"),
    "node": ("package", "npm install --global"),
    "uv": ("package", "uv tool install"),
    "go": ("module", "go install"),
}
_SYSTEM_INSTALLERS = {
    "brew": "brew install",
    "apt-get": "sudo apt-get install",
    "dnf": "sudo dnf install",
    "pacman": "sudo pacman -S",
    "apk": "sudo apk add",
    "winget": "winget install",
}
_MAX_SCANNED_BYTES = 2**21
_UPWARD_PATH = re.compile(r"\.\./[\w./@+-]*")
# How skills spell their own folder: `{baseDir}`, `${CLAUDE_SKILL_DIR}`, `<skill-root>`.
SKILL_FOLDER = r"(?:\$?\{\{?|\$|<)(?:(?:claude_)?skill[_-]?(?:dir|root|path)|base_?dir)(?:\}\}?|>)?"
_AFTER_SKILL_FOLDER = re.compile(SKILL_FOLDER + r"""["']?/\Z""", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[\w@][\w@./+=:-]*")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:[\[(<>=!~;@]|\Z)")


class Sibling(NamedTuple):
    path: str
    """Normalised and relative to the skill's folder, so it starts with `../`. It may name nothing."""
    file: str
    line: int

    @property
    def folder(self) -> str:
        """The folder beside the skill's that the path enters; empty if it climbs higher."""
        name = self.path.split("/")[1]
        return "" if name == ".." else name


class Package(NamedTuple):
    name: str
    requirement: str
    """As pip or npm takes it on a command line."""
    file: str


class Needs(NamedTuple):
    skills: tuple[str, ...] = ()
    siblings: tuple[Sibling, ...] = ()
    programs: tuple[str, ...] = ()
    any_programs: tuple[str, ...] = ()
    """One of these is enough."""
    variables: tuple[str, ...] = ()
    python_packages: tuple[Package, ...] = ()
    npm_packages: tuple[Package, ...] = ()
    installers: tuple[tuple[str, str], ...] = ()
    """A program, and the command that the skill's author gives for installing it."""
    isolated: bool = False
    """Whether `run` gives it an environment of its own, with its Python packages."""


class Missing(NamedTuple):
    kind: str
    """`program`, `variable`, `Python package` or `npm package`."""
    name: str
    command: str

    def __str__(self) -> str:
        return f"the {self.kind} {self.name}"


def needs_of(skill: Skill, tree: Tree) -> Needs:
    """What the skill declares or points to. A declaration of the wrong shape is passed over."""
    extension = _extension(skill.fields)
    requires = _mapping(extension.get("requires"))
    variables = _names(requires.get("env")) + _names(skill.fields.get("env"))
    # A manifest under `assets/` or `examples/` belongs to what the skill produces, not to the skill.
    own = [
        path
        for path in tree
        if ("/" not in path or path.startswith("scripts/")) and not is_use_artifact(path)
    ]
    return Needs(
        skills=tuple(dict.fromkeys(_names(skill.fields.get("depends_on")) + _names(requires.get("skills")))),
        siblings=tuple(_siblings(tree)),
        programs=tuple(filter(_PLAIN_NAME.fullmatch, _names(requires.get("bins")))),
        any_programs=tuple(filter(_PLAIN_NAME.fullmatch, _names(requires.get("anyBins")))),
        variables=tuple(filter(_VARIABLE.fullmatch, dict.fromkeys(variables))),
        python_packages=tuple(package for path in own for package in python_packages(tree, path)),
        npm_packages=tuple(package for path in own for package in npm_packages(tree, path)),
        installers=tuple(_installers(extension.get("install"))),
        isolated=skill.kind is Kind.FUNCTION,
    )


def missing(needs: Needs, folder: Path | None = None) -> list[Missing]:
    """What this machine lacks. `folder` is the installed skill, where packages may have been put."""
    lacking = [
        Missing("program", program, _install_command([program], needs))
        for program in needs.programs
        if not shutil.which(program)
    ]
    if needs.any_programs and not any(map(shutil.which, needs.any_programs)):
        choices = needs.any_programs
        lacking.append(Missing("program", " or ".join(choices), _install_command(choices, needs)))
    assign = "setx {} VALUE" if os.name == "nt" else "export {}=VALUE"
    lacking += [
        Missing("variable", name, assign.format(name)) for name in needs.variables if not os.environ.get(name)
    ]
    if needs.python_packages and not needs.isolated:
        folders = _site_folders(folder)
        lacking += [
            Missing(
                "Python package", package.name, f"python3 -m pip install {shlex.quote(package.requirement)}"
            )
            for package in needs.python_packages
            if not _has_python_package(package, folders)
        ]
    for package in needs.npm_packages:
        place = (folder / package.file).parent if folder else Path.cwd()
        if not any((above / "node_modules" / package.name).is_dir() for above in (place, *place.parents)):
            # Without `--no-package-lock`, npm would leave a file that counts as an edit of the skill.
            words = ["--no-package-lock", "--prefix", str(place)] if folder else [package.requirement]
            lacking.append(Missing("npm package", package.name, f"npm install {shlex.join(words)}"))
    return list(dict.fromkeys(lacking))


def python_packages(tree: Tree, path: str) -> list[Package]:
    """What the file at `path` requires, if it is a `requirements.txt` or a `pyproject.toml`."""
    name = posixpath.basename(path)
    lines: list[str] = []
    if name == "requirements.txt":
        text = re.sub(r"\\\r?\n", " ", tree[path].text())
        lines = [re.split(r"(?:^|\s)(?:#|--)", line, maxsplit=1)[0].strip() for line in text.splitlines()]
    elif name == "pyproject.toml":
        import tomllib

        try:
            listed = _mapping(tomllib.loads(tree[path].text()).get("project")).get("dependencies")
        except (ValueError, RecursionError):
            return []
        lines = _names(listed) if isinstance(listed, list) else []
    return [Package(found[1], line, path) for line in lines if (found := _REQUIREMENT.match(line))]


def npm_packages(tree: Tree, path: str) -> list[Package]:
    """What the file at `path` depends on, if it is a `package.json`."""
    if posixpath.basename(path) != "package.json":
        return []
    try:
        listed = _mapping(_mapping(json.loads(tree[path].text())).get("dependencies"))
    except (ValueError, RecursionError):
        return []
    return [
        Package(name, f"{name}@{version}", path)
        for name, version in listed.items()
        if isinstance(version, str) and _PLAIN_NAME.fullmatch(name) and ".." not in name
    ]


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _names(value: object) -> list[str]:
    """A list of texts, the keys of a map, or one text with commas or spaces between the names."""
    if isinstance(value, str):
        value = value.replace(",", " ").split()
    if not isinstance(value, list | dict):
        return []
    return list(dict.fromkeys(item.strip() for item in value if isinstance(item, str) and item.strip()))


def _extension(fields: dict[str, Any]) -> dict[str, Any]:
    metadata = _mapping(fields.get("metadata"))
    return next((metadata[key] for key in METADATA_KEYS if isinstance(metadata.get(key), dict)), {})


def _installers(entries: object) -> Iterator[tuple[str, str]]:
    for entry in map(_mapping, entries if isinstance(entries, list) else ()):
        if isinstance(kind := entry.get("kind"), str) and kind in _INSTALLERS:
            key, command = _INSTALLERS[kind]
            if isinstance(target := entry.get(key), str) and _PLAIN_NAME.fullmatch(target):
                for program in _names(entry.get("bins")) or [posixpath.basename(target)]:
                    yield program, f"{command} {target}"


def _siblings(tree: Tree) -> Iterator[Sibling]:
    seen = set()
    for path, file in tree.items():
        if file.size > _MAX_SCANNED_BYTES or is_use_artifact(path):
            continue
        data = file.read()
        if b"../" not in data or b"\0" in data:
            continue
        text = data.decode(errors="replace")
        line, counted = 1, 0
        for found in _UPWARD_PATH.finditer(text):
            before = text[max(found.start() - 48, 0) : found.start()]
            if before.endswith("."):
                continue
            start = "" if _AFTER_SKILL_FOLDER.search(before) else posixpath.dirname(path)
            target = posixpath.normpath(posixpath.join(start, found[0].rstrip(".")))
            if target.startswith("../") and not target.endswith("..") and target not in seen:
                seen.add(target)
                line, counted = line + text.count("\n", counted, found.start()), found.start()
                yield Sibling(target, path, line)


def _install_command(programs: Iterable[str], needs: Needs) -> str:
    """The author's own command, best with an installer that is here; else the system's, by that name."""
    wanted = list(programs)
    declared = [command for program, command in needs.installers if program in wanted]
    if declared:
        return min(declared, key=lambda command: not shutil.which(command.split()[0]))
    system = next((command for tool, command in _SYSTEM_INSTALLERS.items() if shutil.which(tool)), None)
    return f"{system} {wanted[0]}  # if that is its package" if system else f"# put {wanted[0]} on the PATH"


def _site_folders(folder: Path | None) -> list[str]:
    """Where the `python3` that an agent would start finds packages, which is seldom where skillpm does."""
    patterns = ("lib*/python3*/*-packages", "local/lib/python3*/*-packages", "[Ll]ib/site-packages")

    def under(prefixes: Iterable[Path]) -> list[str]:
        return [str(site) for prefix in prefixes for pattern in patterns for site in prefix.glob(pattern)]

    python = Path(shutil.which("python3") or shutil.which("python") or sys.executable)
    sites = under([folder / ".venv"] if folder else []) + os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if (python.parent.parent / "pyvenv.cfg").exists():
        sites += under([python.parent.parent])
    else:
        # A version manager's shim has no packages beside it; it most likely starts the Python that runs this.
        sites += under(python.resolve().parents[:2]) or under([Path(sys.base_prefix)])
        sites += under([Path.home() / ".local"])
    return list(filter(None, sites))


def _has_python_package(package: Package, folders: list[str]) -> bool:
    from importlib.metadata import distributions

    from packaging.requirements import Requirement

    found = distributions(name=package.name, path=folders)
    try:
        wanted = Requirement(package.requirement)
        if wanted.marker and not wanted.marker.evaluate():
            return True
        return any(wanted.specifier.contains(one.version, prereleases=True) for one in found)
    except (ValueError, TypeError):
        return any(distributions(name=package.name, path=folders))
