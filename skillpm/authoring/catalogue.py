"""The first stage of loading skills, as text for an agent that has no skill support of its own."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from skillpm.skill.model import Kind, Skill

_INSTRUCTIONS = (
    "The skills below hold instructions for particular tasks. When a request matches a description, "
    "read the file at that skill's location and follow it. Paths in it are relative to its folder; "
    "read those files only when you need them."
)


def prompt_catalogue(entries: Iterable[tuple[Skill, Path]]) -> str:
    """Names, descriptions and locations, from each skill and the folder that it is installed in."""
    lines = [_INSTRUCTIONS, "", "<available_skills>"]
    for skill, folder in entries:
        fields = {"name": folder.name, "description": skill.description}
        fields["location"] = str(folder / skill.definition)
        if skill.kind is not Kind.INSTRUCTIONS:
            fields["command"] = f"skillpm run {folder.name}"
        lines.append("<skill>")
        for tag, text in fields.items():
            one_line = text if tag == "location" else " ".join(text.split())
            lines.append(f"<{tag}>{escape(one_line, quote=False)}</{tag}>")
        lines.append("</skill>")
    return "\n".join([*lines, "</available_skills>", ""])
