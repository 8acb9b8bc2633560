"""The skills as one agent sees them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from skillpm.authoring.doctor.flaws import FIXED_BY_LINT, Flaw
from skillpm.authoring.doctor.loaders import CHARACTERS_PER_TOKEN, Loader, Root
from skillpm.authoring.doctor.problems import Problem, quoted
from skillpm.authoring.doctor.scan import Found, Scan

IN_USE = ("loaded", "unsure")


class Seen(NamedTuple):
    name: str
    found: Found
    root: Root
    status: str
    """`loaded`, `unsure`, `skipped`, `disabled`, `shadowed`, or `copy` for one more of the same skill."""
    characters: int
    """What its name and description take of every prompt while it is loaded."""


class View:
    def __init__(
        self, agent: str, title: str, loader: Loader, scan: Callable[[Path], Scan], context: int
    ) -> None:
        self.agent = agent
        self.title = title
        self.loader = loader
        self.problems: list[Problem] = []
        # The home folder can also be above the project, and one root can be a link to another.
        roots = {os.path.realpath(root.path): root for root in reversed(loader.roots)}
        self.scans = {root: scan(root.path) for root in loader.roots if root in roots.values()}
        self.skills = [self._judge(found, root) for root, one in self.scans.items() for found in one.found]
        self._settle_clashes()
        for root, one in self.scans.items():
            self._report_folder(root, one)
        self.characters = sum(seen.characters for seen in self.skills if seen.status in IN_USE)
        self.budget = loader.budget_share and round(loader.budget_share * context * CHARACTERS_PER_TOKEN)
        if self.budget and self.characters > self.budget:
            message = (
                f"names and descriptions take {self.characters:,} characters of about {self.budget:,}, "
                "so some descriptions are cut or left out"
            )
            fix = "Switch off skills that you do not need with `skill disable NAME`, or shorten the heaviest."
            self.problems.append(Problem("over-budget", False, "", None, message, fix, (agent,)))

    def heaviest(self, count: int) -> list[Seen]:
        in_use = (seen for seen in self.skills if seen.status in IN_USE and seen.characters)
        return sorted(in_use, key=lambda seen: -seen.characters)[:count]

    def _name(self, found: Found) -> str:
        return found.folder.name if self.loader.named_by_folder else found.skill.declared_name

    def _report(self, code: str, is_error: bool, found: Found, message: str, fix: str) -> None:
        name = found.folder.name if found.depth else found.skill.name
        self.problems.append(Problem(code, is_error, name, found.folder, message, fix, (self.agent,)))

    def _judge(self, found: Found, root: Root) -> Seen:
        name, fields = self._name(found), found.skill.fields
        status = "skipped" if root.closed else self._judge_place(found, root)
        if status != "skipped":
            by_content = self._judge_content(found)
            status = status if by_content == "loaded" else by_content
        if status in IN_USE and (switch := self.loader.disabled(name, found.folder / "SKILL.md")):
            self._report("disabled", False, found, f"it is switched off: {switch.reason}", switch.fix)
            status = "disabled"
        length = len(found.skill.description)
        if limit := self.loader.longest_description:
            length += len(extra) if isinstance(extra := fields.get("when_to_use"), str) else 0
            if length > limit and status in IN_USE:
                message = f"its description has {length:,} characters and is cut at {limit:,}"
                self._report("cut-description", False, found, message, "Shorten it, with the main use first.")
            length = min(length, limit)
        if self.loader.honours_manual_only and fields.get("disable-model-invocation") is True:
            return Seen(name, found, root, status, 0)
        return Seen(name, found, root, status, len(name) + length)

    def _judge_place(self, found: Found, root: Root) -> str:
        parts = found.folder.relative_to(root.path).parts
        move = f"Move it to {root.path / found.skill.name}."
        if found.depth == 0:
            self._report("wrong-depth", False, found, "its SKILL.md lies in no folder of its own", move)
            return "skipped" if self.loader.named_by_folder else "unsure"
        if found.folder.name == self.loader.reserved_name:
            self._report("reserved-name", True, found, "the agent reserves this name", "Rename the folder.")
            return "skipped"
        is_hidden = not root.hidden and any(part.startswith(".") for part in parts)
        is_too_deep = found.depth > (self.loader.depth or 1)
        # Codex keeps its own skills in `.system`.
        if (is_hidden or is_too_deep) and (found.is_inner or parts[0] == ".system"):
            return "skipped"
        if is_too_deep:
            reach = (
                f"the search ends at {self.loader.depth}" if self.loader.depth else "only 1 is known to work"
            )
            self._report("wrong-depth", True, found, f"it lies at depth {found.depth}, and {reach}", move)
            return "skipped"
        if is_hidden:
            is_sure = self.loader.skips_hidden
            message = f"folders that start with a dot {'are not' if is_sure else 'may not be'} searched"
            self._report("hidden-folder", is_sure, found, message, move)
            return "skipped" if is_sure else "unsure"
        if found.is_inner:
            fix = "If it is only a sample, rename its SKILL.md."
            self._report(
                "inner-skill", False, found, "it lies inside another skill, and loads as one more", fix
            )
        return "loaded"

    def _judge_content(self, found: Found) -> str:
        fatal = [flaw for flaw in found.flaws if flaw in self.loader.skips]
        flaws = fatal or [flaw for flaw in found.flaws if flaw not in self.loader.accepts]
        if not flaws:
            return "loaded"
        fix = f"Run `skill lint {'--fix ' * FIXED_BY_LINT.issuperset(flaws)}{quoted(found.folder)}`."
        message = (
            f"it {'is' if fatal else 'may be'} skipped: SKILL.md {' and '.join(flaw.value for flaw in flaws)}"
        )
        self._report(
            "frontmatter", bool(fatal), found, message, "Save it as UTF-8." if Flaw.UTF16 in flaws else fix
        )
        return "skipped" if fatal else "unsure"

    def _settle_clashes(self) -> None:
        by_name = defaultdict(list)
        for index, seen in enumerate(self.skills):
            if seen.status in IN_USE:
                by_name[seen.name].append(index)
        for first, *others in by_name.values():
            winner = self.skills[first]
            for index in others:
                other = self.skills[index]
                status = self._clash(winner, other)
                self.skills[index] = other._replace(status=status)
                if status == "unsure":
                    self.skills[first] = winner._replace(status=status)

    def _clash(self, winner: Seen, other: Seen) -> str:
        clash = self.loader.clash
        if other.found.content == winner.found.content:
            is_same_folder = other.found.folder.resolve() == winner.found.folder.resolve()
            return other.status if clash == "both" and not is_same_folder else "copy"
        rival = f"the {winner.root.scope} skill {winner.found.folder} ({_version(winner.found)})"
        own = f"this copy ({_version(other.found)})"
        fix = "Remove or rename one of them."
        is_ranked = (clash == "first" and winner.root != other.root) or (
            clash == "project" and winner.root.scope != other.root.scope
        )
        if is_ranked:
            # A project that overrides the user's skill most likely means to.
            self._report(
                "shadowed", other.root.scope == "project", other.found, f"{own} is shadowed by {rival}", fix
            )
            return "shadowed"
        outcome = "both are listed" if clash == "both" else "either may be the one that loads"
        self._report("same-name", False, other.found, f"{own} has the name of {rival}; {outcome}", fix)
        return other.status if clash == "both" else "unsure"

    def _report_folder(self, root: Root, scan: Scan) -> None:
        if root.closed and scan.found:
            message = f"the skills here are not loaded: {root.closed.reason}"
            self.problems.append(
                Problem("closed-folder", False, "", root.path, message, root.closed.fix, (self.agent,))
            )
        for code, path, message, fix in scan.strays:
            name = next(iter(path.relative_to(root.path).parts), "") if path.is_relative_to(root.path) else ""
            name = re.sub(r"\.(md|zip|skill)$", "", name)
            self.problems.append(
                Problem(code, code != "no-skill-file", name, path, message, fix, (self.agent,))
            )
        for folder in scan.runnable:
            message = "it is a pipeline or a function, which an agent does not load from a folder"
            fix = "Connect the agent to `skill serve`, or use `skill run`."
            self.problems.append(Problem("not-for-agents", False, folder.name, folder, message, fix))


def _version(found: Found) -> str:
    return f"version {found.version}" if found.version else "no declared version"
