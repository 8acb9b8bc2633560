"""The one module that starts git: in a clean environment, with no prompt, and never left behind.

Transfers use plain pipes, because they stream and because importing GitPython takes longer than a round
trip. GitPython reads history.
"""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, NamedTuple

from skillpm.errors import SkillpmError
from skillpm.sources.timeout import timeout_seconds

if TYPE_CHECKING:
    from git import Repo

# What a hook inherits about the user's repository. `GIT_CONFIG_*` stays: CI passes credentials in it.
_INHERITED = (  # noqa: SIM905
    "GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY "
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_GRAFT_FILE GIT_SHALLOW_FILE GIT_REPLACE_REF_BASE GIT_PREFIX "
    "GIT_INTERNAL_SUPER_PREFIX GIT_NAMESPACE GIT_QUARANTINE_PATH GIT_CONFIG"
).split()
_OWN_SETTINGS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}


class GitFailed(SkillpmError):
    """`said` is git's own text, from which a caller that knows the job can make a better error."""

    def __init__(self, said: str, timed_out: bool = False) -> None:
        lines = [line.strip() for line in said.replace("\r", "\n").split("\n") if line.strip()]
        super().__init__("git failed", "Run the command again with -v to see each step.", lines[-4:])
        self.said = said
        self.timed_out = timed_out


class Git(NamedTuple):
    """Git, set up for one bare repository, or without one for the current folder."""

    git_dir: str | None = None
    config: tuple[tuple[str, str], ...] = ()
    """Passed in the environment, which keeps it off the command line and the disk."""
    variables: tuple[tuple[str, str], ...] = ()

    def environment(self) -> Mapping[str, str]:
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        environment.update(_OWN_SETTINGS)
        environment.update(self.variables)
        if self.git_dir:
            environment["GIT_DIR"] = self.git_dir
        if not os.isatty(0):
            environment["GCM_INTERACTIVE"] = "never"
        given = environment.get("GIT_CONFIG_COUNT", "")
        for number, (key, value) in enumerate(self.config, int(given) if given.isdigit() else 0):
            environment[f"GIT_CONFIG_KEY_{number}"] = key
            environment[f"GIT_CONFIG_VALUE_{number}"] = value
            environment["GIT_CONFIG_COUNT"] = str(number + 1)
        return environment

    def run(self, *arguments: str, stdin: bytes = b"", into: IO[bytes] | None = None) -> bytes:
        with Process(self, arguments, into) as process:
            return process.finish(stdin)

    def run_remote(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Like `run`, but gives up once git has reported no progress for the length of the timeout."""
        with Process(self, arguments) as process, process.watched(process.bytes_said):
            return process.finish(stdin)

    @contextmanager
    def history(self) -> Iterator["Repo"]:
        # GitPython reads these itself and cannot unset them for git.
        for name in _INHERITED:
            os.environ.pop(name, None)
        import git

        with git.Repo(self.git_dir) as repo, repo.git.custom_environment(**_OWN_SETTINGS):
            try:
                yield repo
            except (git.GitError, ValueError) as error:
                raise GitFailed(str(error)) from None


class Process:
    """A running git. What it says goes to a file, so that no full pipe can stop it."""

    _running: set["Process"] = set()  # noqa: RUF012

    def __init__(self, git: Git, arguments: Sequence[str], into: IO[bytes] | None = None) -> None:
        self._said = TemporaryFile()  # noqa: SIM115
        self._timed_out = False
        try:
            self._process = subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.PIPE,
                stdout=into or subprocess.PIPE,
                stderr=self._said,
                env=git.environment(),
                # Without a terminal of its own, ssh cannot wait for an answer that nobody will give.
                start_new_session=not os.isatty(0),
            )
        except FileNotFoundError:
            self._said.close()
            hint = "Install git and put it on the PATH."
            raise SkillpmError("git is needed for this and was not found", hint) from None
        assert self._process.stdin
        self.stdin = self._process.stdin
        self.stdout = self._process.stdout or self._said
        self._running.add(self)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @classmethod
    def stop_all(cls) -> None:
        """For a run that ends while other threads still wait for servers."""
        for process in list(cls._running):
            process._process.terminate()

    def close(self) -> None:
        self._running.discard(self)
        self._process.terminate()
        for stream in (self.stdin, self.stdout, self._said):
            with suppress(OSError):
                stream.close()
        self._process.wait()

    def finish(self, stdin: bytes = b"") -> bytes:
        """Send the last input, wait for the end, and give the output."""
        output, _ = self._process.communicate(stdin)
        if self._process.returncode:
            raise self.failure()
        return output

    def failure(self) -> GitFailed:
        """Why git, which has stopped answering, did so."""
        with suppress(OSError):
            self.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._said.seek(max(self.bytes_said() - 8192, 0))
        return GitFailed(self._said.read().decode(errors="replace"), self._timed_out)

    def bytes_said(self) -> int:
        return os.fstat(self._said.fileno()).st_size

    @contextmanager
    def watched(self, progress: Callable[[], int]) -> Iterator[None]:
        """Stop git if `progress` stands still for the length of the timeout."""
        ticks = 4
        tick = timeout_seconds() / ticks
        done = threading.Event()

        def watch() -> None:
            last, idle = progress(), 0
            while not done.wait(tick):
                now = progress()
                last, idle = now, idle + 1 if now == last else 0
                if idle == ticks:
                    self._timed_out = True
                    self._process.terminate()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()


def make_bare(git_dir: str) -> None:
    """The least that git takes for a repository. Safe beside another process that does the same."""
    for folder in ("objects/pack", "refs"):
        os.makedirs(os.path.join(git_dir, folder), exist_ok=True)
    for name, content in (("config", b"[core]\n\tbare = true\n"), ("HEAD", b"ref: refs/heads/main\n")):
        # Not truncated first, so that a git which reads it meanwhile sees the same bytes.
        descriptor = os.open(os.path.join(git_dir, name), os.O_WRONLY | os.O_CREAT, 0o666)
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.truncate()
