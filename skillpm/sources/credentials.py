"""GitHub tokens. Each belongs to one host, by the rules of gh, and is offered to no other."""

import os
import shutil
import subprocess
from contextlib import suppress

from skillpm.sources.spec import GITHUB
from skillpm.sources.spellings import github_host


def token_for(host: str) -> str | None:
    host = host.lower()
    for name in _variables_for(host):
        if token := _usable(os.environ.get(name, "")):
            return token
    gh = shutil.which("gh")
    if gh is None:
        return None
    # gh would hand an enterprise token from the environment to any host that it is asked about.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    with suppress(OSError, subprocess.SubprocessError):
        command = [gh, "auth", "token", f"--hostname={host}"]
        answer = subprocess.check_output(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment, timeout=10
        )
        return _usable(answer.decode(errors="replace"))
    return None


def _variables_for(host: str) -> list[str]:
    names = []
    if host == GITHUB or (host == github_host() and host.endswith(".ghe.com")):
        names = ["GH_TOKEN", "GITHUB_TOKEN"]
    elif host == github_host():
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
    # In a workflow, the tokens are those of the server that runs it.
    if server := os.environ.get("GITHUB_SERVER_URL", "").lower().removeprefix("https://").rstrip("/"):
        names = (
            [*names, "GH_TOKEN", "GITHUB_TOKEN"]
            if server == host
            else [n for n in names if n != "GITHUB_TOKEN"]
        )
    return names


def _usable(token: str) -> str | None:
    token = token.strip()
    return token if token.isascii() and token.isprintable() and token else None
