"""Which package may import which, and what a quick command may not load at all."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import skillpm
from tests.support.files import skills

ROOT = Path(skillpm.__file__).parent
MAY_IMPORT = {
    "skill": set(),
    "sources": {"skill"},
    "audit": {"skill"},
    "registry": {"skill", "sources", "audit"},
    "project": {"skill", "sources", "audit", "registry"},
    "authoring": {"skill", "sources", "audit", "registry", "project"},
    "runtime": {"skill", "audit", "project"},
    "cli": {"skill", "sources", "audit", "registry", "project", "authoring", "runtime"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def importers(library):
    files = ROOT.rglob("*.py")
    return {
        f.relative_to(ROOT).as_posix() for f in files if any(i.split(".")[0] == library for i in imports(f))
    }


def test_every_package_is_in_the_table():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(MAY_IMPORT)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    forbidden = set(MAY_IMPORT) - MAY_IMPORT[package] - {package}
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / package).rglob("*.py")
        for name in imports(path)
        if name.startswith("skillpm.") and name.split(".")[1] in forbidden
    ]
    assert wrong == []


def test_one_module_imports_gitpython():
    assert importers("git") == {"sources/git.py"}


@pytest.mark.parametrize("library", ["click", "questionary", "rich"])
def test_only_the_command_line_talks_to_people(library):
    assert {path for path in importers(library) if not path.startswith("cli/")} == set()


def test_an_install_with_nothing_to_do_loads_no_heavy_library(world):
    world.repo("acme/tools", skills("pdf"))
    world.run("add", "acme/tools", "--yes")
    command = [sys.executable, "-X", "importtime", "-m", "skillpm", "install", "--locked"]
    done = subprocess.run(command, cwd=world.project, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint(
        {"git", "httpx", "rich", "yaml", "filelock", "tree_sitter", "subprocess", "sqlite3"}
    )
