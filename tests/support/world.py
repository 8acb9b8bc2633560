"""One user's machine: a home, a project and upstream repositories, cut off from the real ones."""

import json
import os
import subprocess
import sys
import tomllib
from contextlib import chdir
from typing import NamedTuple

from click.testing import CliRunner

from skillpm.cli.main import cli
from tests.support.files import read_files, write_files

KEPT_VARIABLES = {"PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "PATHEXT", "COMSPEC", "PYTEST_CURRENT_TEST"}


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


def git(folder, *arguments, stdin=None):
    done = subprocess.run(
        ["git", "-C", str(folder), *arguments], input=stdin, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


class Repo:
    def __init__(self, path):
        self.path = path
        self.url = path.as_uri()
        path.mkdir(parents=True)
        git(path, "init", "-q", "-b", "main", "--template=")

    def commit(self, files, message="Change", tag=None):
        write_files(self.path, files)
        self.git("add", "-A", "-f")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        if tag:
            self.git("tag", "-f", tag)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments, stdin=None):
        return git(self.path, *arguments, stdin=stdin)


class World:
    """`owner/repo` sources reach `self.github`, by file URL until `serve_github_from` names a server."""

    def __init__(self, root, monkeypatch):
        self.root = root.resolve()
        self.github = self.root / "github"
        self.monkeypatch = monkeypatch
        for name in set(os.environ) - KEPT_VARIABLES:
            monkeypatch.delenv(name)
        monkeypatch.setenv("SKILLPM_TRACEBACK", "1")
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(self.root / "gitconfig"))
        self.serve_github_from(self.github.as_uri() + "/")
        self.new_home("home")
        self.new_project("project")

    def serve_github_from(self, base_url):
        (self.root / "gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.invalid\n"
            "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
            f'[url "{base_url}"]\ninsteadOf = https://github.com/\n'
        )

    def configure_git(self, key, value):
        git(self.root, "config", "--global", "--add", key, value)

    def new_home(self, name):
        self.home = self.root / name
        self.home.mkdir()
        self.cache = self.home / "cache"
        self.config = self.home / "config"
        folders = {"HOME": self.home, "USERPROFILE": self.home}
        for variable, value in {
            **folders,
            "SKILLPM_CACHE_DIR": self.cache,
            "SKILLPM_CONFIG_DIR": self.config,
        }.items():
            self.monkeypatch.setenv(variable, str(value))

    def new_project(self, name, files=()):
        self.project = self.root / name
        (self.project / ".git").mkdir(parents=True)
        return write_files(self.project, dict(files))

    def move_to_teammate(self, name="teammate"):
        """Another machine, with an empty cache and a clone that holds only manifest and lock."""
        committed = {file: (self.project / file).read_bytes() for file in ("skills.toml", "skills.lock")}
        self.new_home(f"{name}-home")
        self.new_project(name, committed)

    def repo(self, name, files, tag=None):
        repo = Repo(self.github / f"{name}.git")
        repo.commit(files, tag=tag)
        return repo

    def write(self, files):
        return write_files(self.project, files)

    def toml(self, name):
        return tomllib.loads((self.project / name).read_text("utf-8-sig"))

    @property
    def locked(self):
        return {entry["name"]: entry for entry in self.toml("skills.lock").get("skill", [])}

    def run(self, *arguments, code=0, cwd=None, stdin=None):
        """Run `skill` in this process and insist on the exit code, unless `code` is None."""
        with chdir(cwd or self.project):
            done = CliRunner().invoke(
                cli, list(map(str, arguments)), stdin, prog_name="skill", catch_exceptions=False
            )
        result = Result(done.exit_code, done.stdout, done.stderr)
        assert code is None or result.code == code, result.text
        return result

    def run_after(self, setup, *arguments, code=0):
        """Run `skill` in a process of its own that has first run the Python in `setup`."""
        program = f"{setup}\nfrom skillpm.cli.main import main\nmain()"
        command = [sys.executable, "-c", program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.project, input="", capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def refuses(self, *arguments, code=2):
        """The error of a command that must fail, say what to do next, and leave the project as it was."""
        before = read_files(self.project)
        result = self.run(*arguments, code=code)
        assert read_files(self.project) == before
        assert result.err.rpartition("error: ")[2].count("\n") > 1, result.err
        return result.err

    def installed(self, name, agent=".agents"):
        return read_files(self.project / agent / "skills" / name)

    def spawn(self, *arguments, cwd=None, **options):
        """Start `skill` as a process of its own."""
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        command = [sys.executable, "-m", "skillpm", *map(str, arguments)]
        return subprocess.Popen(command, cwd=cwd or self.project, **{**pipes, **options})
