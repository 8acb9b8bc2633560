"""The agents that skillpm knows, and the folders that they read.

In `agents.tsv`, `|` parts alternatives, `-` is none and `${NAME:-default}` is as in a shell. The last column
says whether an agent reads `~/.agents/skills` beside its own user folder.
"""

import json
import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.project.scope import Scope

UNIVERSAL = "universal"
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class Agent(NamedTuple):
    id: str
    name: str
    project: str
    user: str
    detect: str
    universal: str

    def folder(self, scope: Scope) -> Path | None:
        """None for an agent that has no skills of the user's."""
        if not scope.is_global:
            return scope.root / self.project
        choices = [path for choice in self.user.split("|") if (path := _expanded(choice))]
        return next(
            (path for path in choices if len(choices) > 1 and path.parent.exists()), next(iter(choices), None)
        )

    def reads_universal(self, scope: Scope) -> bool:
        if self.folder(scope) == all_agents()[UNIVERSAL].folder(scope):
            return True
        variable = self.universal.removeprefix("unless ")
        return scope.is_global and variable != "-" and (variable == "yes" or not os.environ.get(variable))

    def is_present(self, scope: Scope) -> bool:
        for sign in self.detect.split("|"):
            location, _, package = sign.partition(" with npm package ")
            if not location.startswith("./"):
                path = _expanded(location)
            else:
                path = None if scope.is_global else scope.root / location
            if path and os.path.exists(path) and (not package or _depends_on(scope.root, package)):
                return True
        return False


@cache
def all_agents() -> dict[str, Agent]:
    rows = Path(__file__).with_name("agents.tsv").read_text("utf-8").splitlines()[1:]
    return {agent.id: agent for agent in (Agent(*row.split("\t")) for row in rows)}


def agent_named(text: str) -> Agent:
    """By id or display name, in any letter case."""
    agents = all_agents()
    wanted = text.strip().casefold()
    agent = agents.get(wanted) or next(
        (one for one in agents.values() if one.name.casefold() == wanted), None
    )
    if agent is None:
        hint = f"{did_you_mean(wanted, agents)}For any other folder, use --dir."
        raise SkillpmError(f"there is no agent {text!r}", hint, [f"known: {', '.join(agents)}"])
    return agent


def detected(scope: Scope) -> list[Agent]:
    return [agent for agent in all_agents().values() if agent.is_present(scope) and agent.folder(scope)]


def default_agents(scope: Scope) -> tuple[str, ...]:
    """`universal`, and each agent on this machine that does not read its folder."""
    return (UNIVERSAL, *(agent.id for agent in detected(scope) if not agent.reads_universal(scope)))


def _expanded(location: str) -> Path | None:
    """None for `-`, and where a variable without a default is not set."""
    if location == "-" or any(not os.environ.get(m[1]) and not m[2] for m in _VARIABLE.finditer(location)):
        return None
    text = _VARIABLE.sub(lambda variable: os.environ.get(variable[1], "").strip() or variable[2], location)
    return Path(os.path.expanduser(text)).absolute()


def _depends_on(root: Path, package: str) -> bool:
    try:
        manifest = json.loads((root / "package.json").read_text("utf-8-sig"))
        return any(package in manifest.get(kind, ()) for kind in ("dependencies", "devDependencies"))
    except (OSError, ValueError, AttributeError, TypeError):
        return False
