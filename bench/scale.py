"""Time every command on 10, 1,000 and 10,000 skills, and on one skill ten times the largest real one."""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import provision, tables
from bench.machine import Machine, Measure, Network, RunFailed, network_to
from bench.upstream import commit
from tests.support.githost import GitHost

SOURCE = "bench/skills"
FIRST = "skill-0"
LARGE = "large"
# The largest public skill has 1,359 files, 20 MB and a line of 1 MB.
LARGE_FILES, LARGE_BYTES, LONG_LINE_BYTES = 13_590, 200_000_000, 10_000_000
_BLOCKS = {
    "md": "## {0}\n\nCheck the {0} of each {1} and write its {2} to `{3}.txt`.\n\n```sh\nls {2}\n```\n\n",
    "py": "def {0}_{1}(items):\n    return [item.{2}_ for item in items if item.name != '{3}']\n\n\n",
    "ts": "export function {0}_{1}(items: Item[]) {{\n  return items.map((x) => x.{2} + '{3}');\n}}\n\n",
    "sh": 'for {0} in "$@"; do\n  echo "{1} {2}" | sort > {3}.txt\ndone\n\n',
    "js": "function {0}_{1}(e){{return e.{2}+'{3}'}};",
}
# The audit parses only programs that may do something.
_OPENINGS = {
    "py": "import subprocess\n\nsubprocess.run(['ls'])\n",
    "ts": "import { execSync } from 'child_process';\n\nexecSync('ls');\n",
}
_WORDS = [
    a + b + c for a in ("ka", "lo", "mi", "nu", "pe") for b in "bdfgklmnprstvz" for c in ("an", "el", "or")
]


def text(kind: str, size: int, chance: random.Random) -> bytes:
    block = _BLOCKS[kind]
    count = size // len(block.format(*_WORDS))
    blocks = (block.format(*chance.choices(_WORDS, k=4)) for _ in range(count))
    return "".join([_OPENINGS.get(kind, ""), *blocks]).encode()


def files_of(size: str) -> dict[str, bytes]:
    chance = random.Random(0)
    files = {}
    for number in range(1 if size == LARGE else int(size)):
        name = f"skill-{number}"
        about = " ".join(chance.sample(_WORDS, 12))
        head = f"---\nname: {name}\ndescription: Use when asked about {about}.\n---\n"
        files[f"skills/{name}/SKILL.md"] = head.encode() + text("md", 3000, chance)
        files[f"skills/{name}/scripts/main.py"] = text("py", 1000, chance)
    if size == LARGE:
        files[f"skills/{FIRST}/assets/bundle.js"] = text("js", LONG_LINE_BYTES, chance)
        each = (LARGE_BYTES - LONG_LINE_BYTES) // LARGE_FILES
        for number in range(LARGE_FILES):
            kind = ("md", "ts", "md", "ts", "py", "sh")[number % 6]
            files[f"skills/{FIRST}/parts/{number // 100}/{number}.{kind}"] = text(kind, each, chance)
    return files


def measures(skill: Path, size: str, root: Path, network: Network) -> Iterator[tuple[str, Measure]]:
    """A project's life. Each command must succeed, and the folders are counted where they change."""
    repository = root / "github" / f"{SOURCE}.git"
    files = files_of(size)
    names = [path.split("/")[1] for path in files if path.endswith("/SKILL.md")]
    commit(repository, files)
    machine = Machine(root, network)
    project = machine.new_project()

    def run(line: str, note: str = "", installed: int | None = None) -> tuple[str, Measure]:
        measure = machine.run(project, [skill, *line.split()])
        if installed not in (None, found := len(list(project.glob(".agents/skills/*/SKILL.md")))):
            raise RunFailed(f"`skill {line}` left {found} skills, not {installed}")
        return f"`{line.replace(SOURCE, 'SOURCE').replace(FIRST, 'ONE')}`{note and ', '}{note}", measure

    yield run(f"add {SOURCE} --list")
    yield run(f"add {SOURCE} --all", installed=len(names))
    yield run("install", "nothing to do")
    for line in ("--help", "list", "verify", "audit", "lint .agents/skills", "doctor", "outdated"):
        yield run(line)
    for line in (f"show {FIRST}", f"info {FIRST}", f"search {_WORDS[0]}", "cache info"):
        yield run(line)
    yield run(f"disable {FIRST}", installed=len(names) - 1)
    yield run(f"enable {FIRST}", installed=len(names))
    committed = {name: (project / name).read_bytes() for name in ("skills.toml", "skills.lock")}

    definitions = (f"skills/{name}/SKILL.md" for name in names)
    commit(repository, {path: files[path] + b"One more step.\n" for path in definitions})
    yield run("outdated", "all changed")
    yield run("diff", "all changed")
    yield run("update --yes", "all changed")
    yield run("rollback --yes")
    if (project / "skills.lock").read_bytes() != committed["skills.lock"]:
        raise RunFailed("rollback did not bring the lock back")
    yield run(f"remove {FIRST} --yes", installed=len(names) - 1)
    yield run(f"add {SOURCE} --skill {FIRST} --yes", installed=len(names))
    yield run("remove --all", installed=0)
    yield run("cache prune")

    machine = Machine(root, network)
    project = machine.new_project(committed)
    yield run("install --locked", "empty cache", installed=len(names))
    copies = project / ".agents"
    machine = Machine(root, network)
    project = machine.new_project({"skills.toml": committed["skills.toml"]})
    yield run("install", "no lock, empty cache", installed=len(names))
    entries = {
        n: {"source": SOURCE, "sourceType": "github", "skillPath": f"skills/{n}/SKILL.md"} for n in names
    }
    commit(repository, {f"skills/{name}/SKILL.md": files[f"skills/{name}/SKILL.md"] for name in names})
    machine = Machine(root, network)
    project = machine.new_project(
        {"skills-lock.json": json.dumps({"version": 1, "skills": entries}).encode()}
    )
    shutil.move(copies, project)
    yield run("import --yes", "empty cache", installed=len(names))
    yield run(f"run {FIRST} --dry-run")
    yield "`test`, finding no cases", machine.run(project, [skill, "test"], codes=(2,))
    yield run("serve", "start and end")
    yield run("init fresh")
    (project / "sources.txt").write_text(f"{SOURCE}\n")
    yield run("index build sources.txt --output index")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scale", description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["10", "1000", "10000", LARGE], metavar=f"N|{LARGE}")
    provision.add_skill_option(parser)
    arguments = parser.parse_args()
    skill = arguments.skill or provision.install_skillpm()
    cells: dict[str, list[str]] = {}
    for size in arguments.sizes:
        with (
            tempfile.TemporaryDirectory() as root,
            GitHost(Path(root, "github")) as host,
            network_to(host.url) as network,
        ):
            for title, measure in measures(skill, size, Path(root), network):
                cell = f"{tables.seconds(measure.seconds)}, {tables.memory(measure.peak_bytes)}"
                cells.setdefault(title, []).append(cell)
                print(f"{size}: {title}: {cell}, CPU {tables.seconds(measure.cpu_seconds)}", file=sys.stderr)
    head = ["one large skill" if size == LARGE else f"{int(size):,} skills" for size in arguments.sizes]
    print(tables.markdown(["command", *head], ([title, *row] for title, row in cells.items())))


if __name__ == "__main__":
    main()
