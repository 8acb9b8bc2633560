"""A function's Python: the bare standard library, or a cached environment with its requirements."""

import os
import shutil
import sys
import threading
from hashlib import sha256

from skillpm.errors import SkillpmError
from skillpm.folders import cache_dir
from skillpm.reporter import Reporter
from skillpm.runtime.processes import last_lines, run_command
from skillpm.runtime.runnable import Runnable

REQUIREMENTS = "requirements.txt"
_INSTALL_SECONDS = 900
# What pip needs to reach an index and build a package. A package's build script sees no other variable.
_INSTALLER_VARIABLES = (
    *("PIP_", "XDG_", "SSL_CERT_", "LANG", "LC_", "PATH", "HOME", "TMP", "TEMP", "NETRC"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "COMSPEC"),
)


def interpreter(skill: Runnable, reporter: Reporter, cancelled: threading.Event) -> list[str]:
    """The command that starts it, deaf to PYTHON* variables and blind to skillpm's own libraries."""
    text = skill.tree[REQUIREMENTS].text() if REQUIREMENTS in skill.tree else ""
    if all(line.strip()[:1] in ("", "#") for line in text.splitlines()):
        return [sys.executable, "-I", "-S"]
    # Requirements can name the skill's own files, such as a wheel or another list.
    named = [file.hash for path, file in skill.tree.items() if path.partition("/")[0] in text]
    identity = [sys.base_prefix, sys.version, skill.name, skill.tree[REQUIREMENTS].hash, named]
    folder = cache_dir() / "environments" / sha256(ascii(identity).encode()).hexdigest()[:24]
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    ready = folder / "ready"
    if not ready.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not ready.exists():
                reporter.note(f"Installing the requirements of {skill.name}")
                shutil.rmtree(folder, ignore_errors=True)
                _build(skill, str(folder), python, cancelled)
                ready.touch()
    return [python, "-I"]


def _build(skill: Runnable, folder: str, python: str, cancelled: threading.Event) -> None:
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(_INSTALLER_VARIABLES)}
    what = f"installing the requirements of {skill.name}"
    install = [
        "install",
        "--quiet",
        "--no-input",
        "--disable-pip-version-check",
        "--requirement",
        REQUIREMENTS,
    ]
    for command in ([sys.executable, "-I", "-m", "venv", folder], [python, "-I", "-m", "pip", *install]):
        done = run_command(command, what, env, str(skill.folder), _INSTALL_SECONDS, cancelled)
        if done.code:
            shutil.rmtree(folder, ignore_errors=True)
            hint = f"Check {skill.folder / REQUIREMENTS} and that pip can reach its index."
            raise SkillpmError(f"{what} failed", hint, last_lines(done.out + done.err))
