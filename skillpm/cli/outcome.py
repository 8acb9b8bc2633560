"""What a change did or would do, in words and as JSON."""

from pathlib import Path
from typing import Any

from skillpm.cli import output
from skillpm.cli.console import console
from skillpm.project.agents import all_agents
from skillpm.project.change import Outcome
from skillpm.project.lock import Pin
from skillpm.project.plan import Plan, Step
from skillpm.project.wanted import reachable

_MOST_DESCRIBED = 12
_RELOAD = {
    "claude-code": "Claude Code sees changes at once; restart it if its skills folder is new.",
    "gemini-cli": "In Gemini CLI, run /skills reload.",
    "github-copilot": "In Copilot CLI, run /skills reload.",
}


def pin_label(pin: Pin) -> str:
    """Such as `v1.2.0 4f2c9d1`."""
    if not pin.commit:
        return pin.digest[:19] or "local"
    return pin.commit[:7] if pin.ref == pin.commit else f"{pin.ref} {pin.commit[:7]}"


def pin_json(pin: Pin | None) -> dict[str, Any]:
    if pin is None:
        return {}
    values = {key: getattr(pin, key) or None for key in ("source", "version", "ref", "commit", "digest")}
    return {**values, "source_path": pin.path, "required_by": pin.required_by}


def description_at(folder: Path | None) -> str:
    from skillpm.project.inventory import skill_at

    skill = folder and skill_at(folder)
    return skill.description if skill else ""


def statuses(plan: Plan) -> dict[str, str]:
    """Each subject is installed, updated, removed, enabled, disabled, modified or unchanged."""
    project, wanted = plan.project, plan.wanted
    steps = _steps_by_skill(plan)
    edited = {slot.name for slot in plan.kept_edits}
    was_on = {name: entry.enabled for name, entry in project.manifest.entries.items()}
    entries = wanted.manifest.entries.items()
    switched = reachable(
        (name for name, new in entries if was_on.get(name, new.enabled) != new.enabled), wanted.pins
    )
    result = {}
    for name in sorted(wanted.subjects):
        old, new = project.pins.get(name), wanted.pins.get(name)
        before, after = project.manifest.entries.get(name), wanted.manifest.entries.get(name)
        if new is None:
            status = "removed" if old or before or name in steps else "unchanged"
        elif before and after and before.enabled != after.enabled:
            status = "enabled" if after.enabled else "disabled"
        elif name in switched and name in steps and not after:
            status = "disabled" if all(step.content is None for step in steps[name]) else "enabled"
        elif old and old.identity != new.identity:
            status = "updated"
        elif old is None or any(step.content is not None for step in steps.get(name, ())):
            status = "installed"
        else:
            status = "removed" if name in steps else "modified" if name in edited else "unchanged"
        result[name] = status
    return result


def print_reviews(plan: Plan, capabilities: bool = True) -> None:
    """What the audit found in the skills that are about to arrive."""
    arriving = plan.wanted.trees.keys() | {step.slot.name for step in plan.steps if step.content is not None}
    reviews = [review for name, review in sorted(plan.reviews.items()) if name in arriving]
    in_full = capabilities and (len(reviews) <= _MOST_DESCRIBED or output.is_interactive())
    in_full = in_full and console().verbosity >= 0
    passed = []
    for review in reviews:
        report = review.report
        if all(finding.approved for finding in report.findings) and not (in_full and report.capabilities):
            passed.append(review.name)
            continue
        from skillpm.cli import findings

        console().say(
            output.style(review.name, bold=True), ": audit ", findings.styled_verdict(review.verdict)
        )
        findings.print_findings(review.report.findings, err=True)
        if in_full:
            findings.print_capabilities(review.report.capabilities, err=True)
    if passed and capabilities:
        more = " more" * (len(passed) < len(reviews))
        console().note(f"Audited {len(passed):,}{more} skill{'s' * (len(passed) > 1)}: nothing to report.")


def print_outcome(outcome: Outcome, as_json: bool, dry_run: bool, paths: bool = True) -> None:
    """Without `paths`, a skill takes one line."""
    plan, scope = outcome.plan, outcome.plan.project.scope
    for review in plan.reviews.values():
        for verb, approvals in (("Using the approval of", review.used), ("Approved", review.granted)):
            for approval in approvals:
                console().say(
                    f"{verb} {approval.rule} in {review.name}/{approval.file} ({approval.content[:19]})"
                )
    for slot, edits in plan.kept_edits.items():
        more = f" and {len(edits) - 5} more" if edits[5:] else ""
        console().warn(f"{scope.shown(slot.path)} is modified, and was kept ({'; '.join(edits[:5])}{more})")
    for slot, backup in outcome.backups.items():
        console().say(f"Moved {scope.shown(slot.path)} to the backup {backup}")
    if as_json:
        output.print_json({"skills": skills_json(outcome), "dry_run": dry_run})
        return
    steps = _steps_by_skill(plan)
    for name, status in statuses(plan).items():
        if status in ("unchanged", "modified"):
            continue
        pin = plan.wanted.pins.get(name)
        verb = (
            f"Would {status.removesuffix('ed' if status == 'installed' else 'd')}"
            if dry_run
            else status.title()
        )
        origin = (
            f" from {pin.as_source().text} ({pin_label(pin)})"
            if pin and status in ("installed", "updated")
            else ""
        )
        output.line(output.style(verb, "green", bold=True), " ", output.style(name, bold=True), origin)
        for path in _paths(plan, name, steps, status) if paths else ():
            output.line("  ", path)


def print_next_steps(plan: Plan) -> None:
    """What the new skills lack on this machine, and how to make the agents see them."""
    from skillpm.skill.model import read_skill
    from skillpm.skill.needs import missing, needs_of

    arrived = {step.slot.name: step.slot for step in reversed(plan.steps) if step.content is not None}
    for name in sorted(arrived.keys() & plan.wanted.trees.keys()):
        tree, entry = plan.wanted.trees[name], plan.wanted.manifest.entries.get(name)
        skill = read_skill(tree, name)
        if skill.problem:
            console().warn(f"{name}: {skill.problem}, so some agents skip it")
        if entry and entry.editable:
            console().warn(f"{name} is editable: changes reach agents at once, neither audited nor pinned")
        for lack in missing(needs_of(skill, tree), arrived[name].path):
            console().note(f"{name} needs {lack}: {lack.command}")
    if arrived:
        scope, folders = plan.project.scope, {step.slot.folder for step in plan.steps}
        agents = [all_agents()[agent_id] for agent_id in _RELOAD]
        advice = [
            _RELOAD[agent.id]
            for agent in agents
            if (folder := agent.folder(scope)) and folder.resolve() in folders
            if agent.id == "claude-code" or agent.is_present(scope)
        ]
        for sentence in (
            *advice,
            f"Restart {'other agents' if advice else 'your agent'} to load new skills.",
        ):
            console().note(sentence)


def _steps_by_skill(plan: Plan) -> dict[str, list[Step]]:
    steps: dict[str, list[Step]] = {}
    for step in plan.steps:
        steps.setdefault(step.slot.name, []).append(step)
    return steps


def _paths(plan: Plan, name: str, steps: dict[str, list[Step]], status: str) -> list[Path]:
    if status in ("removed", "disabled"):
        return [step.slot.path for step in steps.get(name, ())]
    return [placement.slot.path for placement in plan.placements.get(name, ()) if placement.wanted]


def skills_json(outcome: Outcome) -> list[dict[str, Any]]:
    from skillpm.cli.findings import report_json
    from skillpm.skill.model import read_skill

    plan, steps, skills = outcome.plan, _steps_by_skill(outcome.plan), []
    for name, status in statuses(plan).items():
        paths, review, tree = _paths(plan, name, steps, status), plan.reviews.get(name), plan.trees.get(name)
        path = next(iter(paths), None)
        skills.append(
            {
                "name": name,
                "description": read_skill(tree, name).description if tree else description_at(path),
                "path": path,
                "paths": paths,
                "status": status,
                **pin_json(plan.wanted.pins.get(name) or plan.project.pins.get(name)),
                **(report_json(review.report, review.fail_on) if review else {}),
                "backups": [backup for slot, backup in outcome.backups.items() if slot.name == name],
            }
        )
    return skills
