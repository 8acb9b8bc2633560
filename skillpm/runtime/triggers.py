"""The `/word` that runs a skill."""

from collections.abc import Iterable

from skillpm.skill.model import Kind, Skill


def trigger_of(skill: Skill) -> str:
    trigger = skill.fields.get("trigger") if skill.kind is Kind.PIPELINE else None
    if isinstance(trigger, dict):
        is_command = str(trigger.get("type") or "command") == "command"
        trigger = trigger.get("pattern") if is_command else None
    word = trigger.strip().lstrip("/") if isinstance(trigger, str) else ""
    return f"/{word or skill.name}"


def completions(skills: Iterable[Skill], typed: str) -> list[str]:
    """Only plain words: a shell puts what it is given on the command line."""
    words = {trigger_of(skill) if typed.startswith("/") else skill.name for skill in skills}
    return sorted(
        word for word in words if word.startswith(typed) and all(c.isalnum() or c in "/_.:-" for c in word)
    )
