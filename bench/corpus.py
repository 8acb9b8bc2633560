"""List public repositories on loopback, install and restore all their skills, and compare with git."""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from bench import provision, tables
from bench.machine import Machine, Network, RunFailed, network_to
from bench.upstream import clone_missing, differences, skill_at
from tests.support.githost import GitHost

REPOSITORIES = (
    "DietrichGebert/ponytail",
    "anthropics/skills",
    "obra/superpowers",
    "github/awesome-copilot",
    "openai/skills",
    "vercel-labs/agent-skills",
    "cloudflare/skills",
    "kepano/obsidian-skills",
    "addyosmani/agent-skills",
    "coreyhaines31/marketingskills",
    "JimLiu/baoyu-skills",
    "garrytan/gstack",
    "googleworkspace/cli",
    "trailofbits/skills",
)


def compared(root: Path, repository: str, project: Path) -> tuple[int, int]:
    """How many files are as git has them, and how many of those are executable. Any other file fails."""
    links = subprocess.check_output(
        ["git", "--git-dir", root / f"{repository}.git", "ls-tree", "-rz", "HEAD"]
    )
    linked = [line.partition("\t")[2] + "/" for line in links.decode().split("\0") if line.startswith("120")]
    files = executables = 0
    for pin in tomllib.loads((project / "skills.lock").read_text())["skill"]:
        folder = project / ".agents" / "skills" / pin["name"]
        skill = skill_at(root, repository, "" if pin["path"] == "." else pin["path"], pin["name"])
        wrong = differences(skill, folder)
        for file in (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()):
            if file not in skill.files and not f"{skill.path}/{file}/".lstrip("/").startswith(tuple(linked)):
                wrong[file] = "not upstream"
        for file, difference in wrong.items():
            raise RunFailed(f"{skill.name}/{file} is {difference}")
        files += len(skill.files)
        executables += sum(blob.executable for blob in skill.files.values())
    return files, executables


def check(skill: Path, root: Path, repository: str, scratch: Path, network: Network) -> list[object]:
    machine = Machine(scratch, network)
    project = machine.new_project()

    def run(*arguments: str, codes: tuple[int, ...] = (0,)) -> dict:
        return json.loads(machine.run(project, [skill, *arguments, "--json"], codes).output)

    listed = run("add", repository, "--list")["skills"]
    by_name: dict[str, list[str]] = {}
    for each in listed:
        by_name.setdefault(each["name"], []).append(each["path"])
    # Different skills with one name need a path, and only one can have the name.
    choice = [f"./{paths[0]}" if paths[1:] else name for name, paths in by_name.items()]
    add = ["add", repository, "--yes", *(["--skill", *choice] if len(choice) < len(listed) else [])]
    outcome = run(*add, codes=(0, 1))
    blocked = [each for each in outcome["skills"] if each.get("verdict") == "block"]
    findings = [(each["name"], finding) for each in blocked for finding in each["findings"]]
    serious = [(name, finding) for name, finding in findings if finding["severity"] in ("high", "critical")]
    for name, finding in serious:
        print(f"{repository}: {name}: {finding['rule']} {finding['file']}:{finding['line']}", file=sys.stderr)
    if blocked:
        run(*add, *{f"--allow={finding['rule']}" for _, finding in serious})
    installed = {path.name for path in (project / ".agents" / "skills").iterdir()}
    if installed != by_name.keys():
        raise RunFailed(f"listed or installed, but not both: {sorted(installed ^ by_name.keys())}")
    counts = compared(root, repository, project)

    teammate = Machine(scratch, network)
    clone = teammate.new_project({n: (project / n).read_bytes() for n in ("skills.toml", "skills.lock")})
    teammate.run(clone, [skill, "install", "--locked"])
    compared(root, repository, clone)
    return [len(listed), len(installed), len(blocked), *counts]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.corpus", description=__doc__)
    parser.add_argument("names", nargs="*", default=REPOSITORIES, metavar="OWNER/REPO")
    parser.add_argument("--repositories", type=Path, metavar="FOLDER", help="holds them as OWNER/REPO.git")
    provision.add_skill_option(parser)
    arguments = parser.parse_args()
    root = (arguments.repositories or provision.WORK / "repositories").absolute()
    if not arguments.repositories:
        clone_missing(root, arguments.names)
    skill = arguments.skill or provision.install_skillpm()
    rows, failed = [], []
    with GitHost(root) as host, network_to(host.url) as network:
        for name in arguments.names:
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    rows.append([name, *check(skill, root, name, Path(scratch), network)])
                except RunFailed as failure:
                    failed.append(f"{name}: {failure}")
    rows.append(["all", *map(sum, zip(*(row[1:] for row in rows), strict=True))])
    head = ["repository", "listed", "installed", "needed `--allow`", "files equal to git's", "executable"]
    print(tables.markdown(head, rows))
    sys.exit("\n".join(failed) or 0)


if __name__ == "__main__":
    main()
