"""A throw-away home in which commands are measured, and from which only the git host can be reached."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

_LAUNCH = Path(__file__).with_name("launch.py")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class RunFailed(Exception):
    """The run does not count."""


class Measure(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Of the largest single process."""
    requests: int
    bytes: int
    output: str


class Network(NamedTuple):
    host: str
    """The URL of the git host that stands in for GitHub."""
    dead_proxy: str

    def take_counts(self) -> dict[str, int]:
        with _DIRECT.open(self.host + "_stats") as reply:
            return json.load(reply)


@contextmanager
def network_to(host: str) -> Iterator[Network]:
    """Requests to any other host are refused at once, by a port that is held but never listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield Network(host.rstrip("/") + "/", f"http://127.0.0.1:{held.getsockname()[1]}")


class Machine:
    def __init__(self, parent: Path, network: Network, variables: Mapping[str, str] = {}) -> None:
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.home = self.root / "home"
        self.home.mkdir()
        self.network = network
        (self.home / ".gitconfig").write_text(f'[url "{network.host}"]\ninsteadOf = https://github.com/\n')
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "http_proxy": network.dead_proxy,
            "https_proxy": network.dead_proxy,
            "no_proxy": urllib.parse.urlsplit(network.host).hostname or "",
            **variables,
        }

    def new_project(self, files: Mapping[str, bytes] = {}) -> Path:
        project = Path(tempfile.mkdtemp(dir=self.root), "project")
        subprocess.run(["git", "init", "-q", "--template=", project], env=self.variables, check=True)
        for name, data in files.items():
            (project / name).write_bytes(data)
        return project

    def run(self, project: Path, command: Sequence[str | Path], codes: Sequence[int] = (0,)) -> Measure:
        report, out, err = (self.root / name for name in ("report", "out", "err"))
        self.network.take_counts()
        with out.open("wb") as stdout, err.open("wb") as stderr:
            subprocess.run(
                [sys.executable, "-IS", _LAUNCH, report, *command],
                cwd=project,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                check=True,
            )
        seconds, cpu_seconds, peak, code = report.read_text().split()
        output = out.read_text(errors="replace")
        if int(code) not in codes:
            raise RunFailed(f"exit {code}: {(output + err.read_text(errors='replace')).strip()[-600:]}")
        counts = self.network.take_counts()
        return Measure(
            float(seconds), float(cpu_seconds), int(peak), counts["requests"], counts["bytes"], output
        )
