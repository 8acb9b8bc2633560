"""What on this machine keeps a skill from working: a stale agent, a missing program, the wrong `skill`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillpm.authoring.doctor.problems import Problem, quoted
from skillpm.authoring.doctor.view import IN_USE, View
from skillpm.errors import SkillpmError
from skillpm.skill.folder import read_folder
from skillpm.skill.needs import missing, needs_of

_CLOCK_SLACK = 1
"""Seconds by which the start of a process may be reported too early."""


def unmet_needs(views: Sequence[View]) -> Iterator[Problem]:
    in_use = [seen for view in views for seen in view.skills if seen.status in IN_USE]
    names = {name for seen in in_use for name in (seen.found.skill.name, seen.found.folder.name)}
    names |= {folder.name for view in views for scan in view.scans.values() for folder in scan.runnable}
    for folder, found in {seen.found.folder.resolve(): seen.found for seen in reversed(in_use)}.items():
        name = found.folder.name
        try:
            needs = needs_of(found.skill, read_folder(folder))
        except (SkillpmError, OSError) as error:
            yield Problem(
                "unreadable", False, name, found.folder, str(error), f"Run `skill lint {quoted(folder)}`."
            )
            continue
        for lacking in missing(needs, folder):
            yield Problem("missing-need", True, name, None, f"it needs {lacking}", lacking.command)
        siblings = [
            sibling.folder
            for sibling in needs.siblings
            if sibling.path.endswith("/SKILL.md")
            and sibling.folder
            and not os.path.exists(folder / sibling.path)
        ]
        for other in dict.fromkeys([*needs.skills, *siblings]):
            if other not in names:
                verb = "needs" if other in needs.skills else "points to"
                message = f"it {verb} the skill {other}, which is not loaded"
                fix = f"skill add SOURCE --skill {quoted(other)}"
                yield Problem("missing-skill", other in needs.skills, name, None, message, fix)


def stale_agents(views: Sequence[View], project: Path) -> Iterator[Problem]:
    """Agents that run in this project and started before their skills last changed."""
    by_program = {view.loader.program: view for view in views if view.loader.program}
    if not by_program:
        return
    import psutil

    for process in psutil.process_iter(["cwd"]):
        if not process.info["cwd"] or not Path(process.info["cwd"]).is_relative_to(project.resolve()):
            continue
        try:
            # A script's name follows its interpreter's.
            programs, started = [Path(word).stem for word in process.cmdline()[:2]], process.create_time()
        except psutil.Error:
            continue
        for program in by_program.keys() & programs:
            view = by_program[program]
            if any(scan.changed > started + _CLOCK_SLACK for scan in view.scans.values()):
                del by_program[program]
                message = f"it has been running (process {process.pid}) since before its skills last changed"
                yield Problem("reload", False, "", None, message, view.loader.reload, (view.agent,))


def wrong_skill_command() -> Iterator[Problem]:
    """procps has a `skill` that signals processes. It is told by its bytes, and never started."""
    program = shutil.which("skill")
    if program is None:
        return
    try:
        with open(program, "rb") as stream:
            start = stream.read(2**18)
    except OSError:
        return
    if b"procps" in start or b"snice" in start:
        message = "`skill` on the PATH is the system's tool for signalling processes, not skillpm"
        fix = f"Type `skillpm` instead, or put skillpm's folder before {Path(program).parent} on the PATH."
        yield Problem("wrong-command", False, "", Path(program), message, fix)
