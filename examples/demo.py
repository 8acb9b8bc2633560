"""A tour of skillpm: add, a blocked skill, the lock and a restore.

It all happens in a temporary folder, with a home of its own and a local repository in place of GitHub.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
# Not named SKILL.md, so that no tool offers it as a skill of this repository.
BLOCKED_EXAMPLE = EXAMPLES / "demo-blocked.txt"
KEPT_VARIABLES = {"PATH", "SYSTEMROOT", "TEMP", "TMP", "TERM", "LANG", "LC_ALL", "NO_COLOR", "PYTHONPATH"}


class Machine:
    """A user's home with one project in it."""

    def __init__(self, home: Path, github: Path) -> None:
        self.project = home / "project"
        self.project.mkdir(parents=True)
        (home / ".gitconfig").write_text(
            "[user]\nname = demo\nemail = demo@example.invalid\n"
            f'[url "{github.as_uri()}/"]\ninsteadOf = https://github.com/\n'
        )
        self.variables = {name: value for name, value in os.environ.items() if name in KEPT_VARIABLES} | {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "SKILLPM_CACHE_DIR": str(home / "cache"),
            "SKILLPM_CONFIG_DIR": str(home / "config"),
        }
        self.git(self.project, "init", "-q")

    def git(self, folder: Path, *arguments: str) -> None:
        subprocess.run(["git", *arguments], cwd=folder, env=self.variables, check=True)

    def publish(self, repository: Path) -> None:
        if not (repository / ".git").exists():
            self.git(repository, "init", "-q", "-b", "main")
        self.git(repository, "add", "-A")
        self.git(repository, "commit", "-q", "-m", "Publish")

    def skill(self, line: str, expected: int = 0) -> None:
        print(f"$ skill {line}")
        command = [sys.executable, "-m", "skillpm", *line.split()]
        code = subprocess.run(command, cwd=self.project, env=self.variables).returncode
        require(code == expected, f"exit code {expected}, not {code}")

    def installed(self) -> dict[Path, bytes]:
        paths = self.project.glob(".*/skills/**/*")
        return {path.relative_to(self.project): path.read_bytes() for path in paths if path.is_file()}


def step(title: str) -> None:
    print(f"\n== {title}\n")


def require(holds: bool, expectation: str) -> None:
    if not holds:
        sys.exit(f"The demo expected {expectation}.")


def tour(root: Path) -> None:
    github = root / "github"
    good, bad = github / "demo" / "skills", github / "stranger" / "helper"
    author, you, teammate = (Machine(root / name, github) for name in ("author", "you", "teammate"))
    shutil.copytree(EXAMPLES / "skills", good / "skills", ignore=shutil.ignore_patterns("__pycache__"))
    bad.mkdir(parents=True)
    shutil.copy(BLOCKED_EXAMPLE, bad / "SKILL.md")
    author.publish(good)
    author.publish(bad)

    step("1. See what a repository offers, and add one skill for two agents")
    you.skill("add demo/skills --list")
    you.skill("add demo/skills --skill api-docs --agent universal claude-code --yes")
    pinned = you.installed()

    step("2. The audit stops a dangerous skill, --yes or not")
    you.skill("add stranger/helper --yes", expected=1)
    require(you.installed() == pinned, "the blocked skill to leave no file")

    step("3. Commit these two files: what you asked for, and what you got")
    for name in ("skills.toml", "skills.lock"):
        print(f"$ cat {name}\n{(you.project / name).read_text('utf-8')}")
        shutil.copy(you.project / name, teammate.project)

    step("4. Upstream changes the skill; a teammate with an empty cache still gets your bytes")
    with (good / "skills" / "api-docs" / "SKILL.md").open("a") as definition:
        definition.write("4. End with a limerick.\n")
    author.publish(good)
    teammate.skill("install --locked")
    teammate.skill("verify")
    require(bool(pinned) and teammate.installed() == pinned, "the same bytes on both machines")
    print(f"\nAll {len(pinned)} files are the same on both machines.")
    print(f"Try it in a project of yours: {Path(sys.executable).with_name('skill')} add OWNER/REPO")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="skillpm-demo-") as folder:
        tour(Path(folder).resolve())
