"""How each agent finds and chooses skills. docs/doctor.md says where each fact comes from."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from skillpm.authoring.doctor import settings
from skillpm.authoring.doctor.flaws import Flaw
from skillpm.authoring.doctor.settings import Switch
from skillpm.skill.limits import MAX_DEPTH

CHARACTERS_PER_TOKEN = 4


class Root(NamedTuple):
    """A folder that an agent searches for skills."""

    path: Path
    scope: str
    """`project` or `user`."""
    hidden: bool = False
    """Whether it is known to enter folders whose names start with a dot."""
    closed: Switch | None = None
    """What keeps the agent out of it."""


class Loader(NamedTuple):
    roots: list[Root]
    """Where `clash` is `first`, in order of precedence."""
    depth: int | None = None
    """How many folders down a skill may lie; None if only the first level is known to work."""
    skips_hidden: bool = False
    """Whether it is known to pass over dot folders, except in a root that says otherwise."""
    clash: str = "any"
    """Of two skills with one name: the `first` wins, `project` beats user, `both` stay, or `any` wins."""
    named_by_folder: bool = False
    skips: frozenset[Flaw] = frozenset()
    accepts: frozenset[Flaw] = frozenset()
    """What it does about a flaw in neither set is not known."""
    disabled: Callable[[str, Path], Switch | None] = lambda name, file: None
    reload: str = "Restart it."
    program: str = ""
    """Its command, for an agent that does not see changes by itself."""
    budget_share: float | None = None
    """The part of the context window that all names and descriptions may take."""
    longest_description: int | None = None
    honours_manual_only: bool = False
    """Whether `disable-model-invocation` keeps a skill from the model."""
    reserved_name: str = ""


def known_loader(agent: str, here: Path, root: Path) -> Loader | None:
    """For an agent started in `here`, within the project at `root`."""
    upward = [folder for folder in (here, *here.parents) if folder.is_relative_to(root)] or [root]
    build = _BUILDERS.get(agent)
    return build(upward) if build else None


def known_roots(root: Path) -> list[Root]:
    """Every folder that one of these agents reads, more than the one each that skills are installed in."""
    return [found for build in _BUILDERS.values() for found in build([root]).roots]


def _roots(bases: Iterable[Path], names: Iterable[str], scope: str) -> list[Root]:
    return [Root(base / name / "skills", scope) for base in bases for name in names]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def _claude_code(upward: list[Path]) -> Loader:
    home = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    return Loader(
        [Root(home / "skills", "user"), *_roots(upward, [".claude"], "project")],
        clash="first",
        named_by_folder=True,
        accepts=frozenset({Flaw.NO_NAME}),
        disabled=settings.claude_code_switches(home, upward[-1] / ".claude"),
        reload="It sees changes at once; restart it if the skills folder itself is new.",
        budget_share=0.01,
        longest_description=1536,
        honours_manual_only=True,
        reserved_name="synced",
    )


def _codex(upward: list[Path]) -> Loader:
    home = _folder("CODEX_HOME", Path.home() / ".codex")
    user = [Root(Path.home() / ".agents/skills", "user"), Root(home / "skills", "user")]
    return Loader(
        _roots(upward, [".agents", ".codex"], "project") + user,
        depth=6,
        skips_hidden=True,
        clash="both",
        disabled=settings.codex_switches(home),
        reload="It sees changes at once.",
        budget_share=0.02,
    )


def _cursor(upward: list[Path]) -> Loader:
    names = [".agents", ".cursor", ".claude", ".codex"]
    roots = _roots(upward[-1:], names, "project") + _roots([Path.home()], names, "user")
    return Loader(roots, depth=MAX_DEPTH, program="cursor-agent")


def _gemini_cli(upward: list[Path]) -> Loader:
    home = _folder("GEMINI_CLI_HOME", Path.home())
    gemini = settings.Gemini(home / ".gemini", upward[0])
    names = [".agents", ".gemini"]
    project = [root._replace(closed=gemini.distrust) for root in _roots(upward[:1], names, "project")]
    above = Switch("it reads only the folder that it is started in", f"Start it in {upward[-1]}.")
    unread = [root._replace(closed=above) for root in _roots(upward[1:], names, "project")]
    skips = frozenset({Flaw.NO_FRONTMATTER, Flaw.BLANK_START, Flaw.NO_NAME, Flaw.NO_DESCRIPTION})
    return Loader(
        project + _roots([home], names, "user") + unread,
        depth=1,
        skips_hidden=True,
        clash="first",
        skips=skips,
        accepts=frozenset(Flaw) - skips,
        disabled=gemini.disabled,
        reload="Type `/skills reload`.",
        program="gemini",
    )


def _github_copilot(upward: list[Path]) -> Loader:
    moved = Switch("COPILOT_HOME is set, which turns this folder off", "Unset COPILOT_HOME.")
    user = [
        Root(
            Path.home() / ".agents/skills", "user", closed=moved if os.environ.get("COPILOT_HOME") else None
        ),
        Root(_folder("COPILOT_HOME", Path.home() / ".copilot") / "skills", "user"),
    ]
    return Loader(
        _roots(upward, [".agents", ".github", ".claude"], "project") + user,
        depth=MAX_DEPTH,
        clash="project",
        reload="Type `/skills reload`.",
        program="copilot",
    )


def _opencode(upward: list[Path]) -> Loader:
    home = _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    own = [(folder / ".opencode", "project") for folder in upward]
    own += [(home, "user"), (Path.home() / ".opencode", "user")]
    names = [".agents", ".claude"]
    shared = [
        root._replace(hidden=True, closed=settings.opencode_exclusion(root.path.parent.name))
        for root in _roots(upward, names, "project") + _roots([Path.home()], names, "user")
    ]
    accepts = frozenset({Flaw.BYTE_ORDER_MARK, Flaw.UNQUOTED_COLON})
    return Loader(
        shared + [Root(folder / name, scope) for folder, scope in own for name in ("skills", "skill")],
        depth=MAX_DEPTH,
        skips_hidden=True,
        skips=frozenset(Flaw) - accepts,
        accepts=accepts,
        disabled=settings.opencode_switches([home, *reversed(upward)]),
        program="opencode",
    )


_BUILDERS = {
    "claude-code": _claude_code,
    "codex": _codex,
    "cursor": _cursor,
    "gemini-cli": _gemini_cli,
    "github-copilot": _github_copilot,
    "opencode": _opencode,
}
