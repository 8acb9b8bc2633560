"""Install the tools as their users have them."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
WORK = CHECKOUT / ".bench"
NODE_PACKAGES = ("node@22", "skills@1.7.4", "@sentry/dotagents@1.19.0")
APM_PACKAGE = "apm-cli==0.35.0"


def add_skill_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skill",
        type=lambda text: Path(text).absolute(),
        metavar="PROGRAM",
        help="the `skill` to measure (default: this checkout, installed from a wheel into .bench/)",
    )


def install_skillpm() -> Path:
    venv = WORK / "skillpm"
    sources = [CHECKOUT / "pyproject.toml", *sorted((CHECKOUT / "skillpm").rglob("*"))]
    state = hashlib.sha256()
    for path in sources:
        if path.is_file() and "__pycache__" not in path.parts:
            state.update(bytes(path) + path.read_bytes())
    stamp = venv / f"built-{state.hexdigest()}"
    if not stamp.exists():
        _announce("skillpm")
        python = _python_of(venv)
        for old in venv.glob("built-*"):
            old.unlink()
        with tempfile.TemporaryDirectory() as wheels:
            _quietly(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", wheels, CHECKOUT)
            _quietly(python, "-m", "pip", "uninstall", "--yes", "skillpm")
            _quietly(python, "-m", "pip", "install", *(f"{wheel}[mcp]" for wheel in Path(wheels).iterdir()))
        stamp.touch()
    return venv / "bin" / "skill"


def install_node_peers(folder: Path) -> Path:
    """The folder with `node`, `skills` and `dotagents` in it."""
    programs = folder / "node" / "node_modules" / ".bin"
    if not (programs / "node").exists():
        _announce(", ".join(NODE_PACKAGES))
        _quietly("npm", "install", "--no-audit", "--no-fund", "--prefix", folder / "node", *NODE_PACKAGES)
    return programs


def install_apm(folder: Path) -> Path:
    program = folder / "apm" / "bin" / "apm"
    if not program.exists():
        _announce(APM_PACKAGE)
        _quietly(_python_of(folder / "apm"), "-m", "pip", "install", APM_PACKAGE)
    return program


def _python_of(venv: Path) -> Path:
    if not (venv / "bin" / "pip").exists():
        _quietly(sys.executable, "-m", "venv", venv)
    return venv / "bin" / "python"


def _announce(packages: str) -> None:
    print(f"installing {packages}", file=sys.stderr)


def _quietly(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
