"""The files of a new skill, and writing them without touching what is there."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from skillpm.authoring.lint.fields import MAX_LENGTHS, name_problem
from skillpm.errors import CheckFailed, SkillpmError
from skillpm.skill.frontmatter import InvalidYaml, load_yaml
from skillpm.skill.model import DEFINITIONS, Kind
from skillpm.skill.paths import folder_name, is_folder_name

_SKILL = """\
---
name: {name}
description: {description}
---

# {title}

## When to use

- List the requests, files or situations that call for this skill.

## When not to use

- List what looks similar but belongs elsewhere, and say what to do instead.

## Steps

{steps}

## Output

Describe the result: its format, where it goes, and one short example.
"""
_DESCRIPTION = "Carry out the {words} procedure, step by step. Use when the user asks for {words}."
_SCRIPT = '''\
#!/usr/bin/env python3
"""Fail if any of the files named on the command line is missing."""

import sys
from pathlib import Path

absent = [name for name in sys.argv[1:] if not Path(name).exists()]
sys.exit(f"missing: {', '.join(absent)}" if absent else 0)
'''
_REFERENCE = """\
# Details

Put here what only some tasks need: schemas, long examples, rare cases.
"""
_CASES = """\
cases:
  - name: is chosen when asked for
    request: {request}
    triggers: true
  - name: is not chosen for something else
    request: What is the capital of Portugal?
    triggers: false
"""


def instruction_files(name: str, description: str | None, extras: Collection[str]) -> dict[str, str]:
    """Text by path. `extras` are among `scripts`, `references` and `tests`."""
    words = name.replace("-", " ")
    description = " ".join((description or "").split()) or _DESCRIPTION.format(words=words)
    if len(description) > MAX_LENGTHS["description"]:
        limit = MAX_LENGTHS["description"]
        raise SkillpmError(f"the description is longer than {limit:,} characters", "Shorten it.")
    steps = [
        "Gather what the task needs, and ask for whatever is missing.",
        "Do the work, one action a step.",
    ]
    files = {}
    if "references" in extras:
        files["references/details.md"] = _REFERENCE
        steps.append("For an unusual case, read [the details](references/details.md).")
    if "scripts" in extras:
        files["scripts/check.py"] = _SCRIPT
        steps.append("Run `python3 scripts/check.py FILE` on each file that you made.")
    if "tests" in extras:
        files["tests/cases.yaml"] = _CASES.format(request=_as_yaml(f"Please help me with {words}."))
    text = _SKILL.format(
        name=_as_yaml(name),
        description=_as_yaml(description),
        title=words.capitalize(),
        steps="\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)),
    )
    return {"SKILL.md": text, **files}


def check_name(name: str, kind: Kind) -> None:
    # Underscores are usual in the name of a function.
    problem = name_problem(name.replace("_", "-") if kind is Kind.FUNCTION else name)
    if len(name) > MAX_LENGTHS["name"]:
        problem = f"is longer than {MAX_LENGTHS['name']} characters"
    if problem or not is_folder_name(name):
        words = folder_name(name.replace("_", " ").replace(".", " ")).split("-")
        better = "-".join(filter(None, words))[: MAX_LENGTHS["name"]].strip("-")
        raise SkillpmError(
            f"{name!r} cannot name a skill: it {problem or 'is not a safe name for a folder'}",
            f"Use lower-case letters, digits and hyphens, as in `skill init {better}`.",
        )


def create(folder: Path, files: Mapping[str, str]) -> None:
    """Writes all of the files or none. A file with a `#!` line is made executable."""
    taken = [name for name in dict.fromkeys([*DEFINITIONS, *files]) if (folder / name).exists()]
    if taken := taken + [name for name in files if (folder / name).is_symlink()]:
        raise CheckFailed(f"{folder / taken[0]} already exists", "Choose another name, or edit that skill.")
    written = []
    try:
        for name, text in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o777 if text.startswith("#!") else 0o666, exist_ok=False)
            written.append(path)
            path.write_bytes(text.encode(errors="replace"))
    except OSError:
        for path in written:
            path.unlink()
        raise


def _as_yaml(text: str) -> str:
    """Without quotes where that reads back the same. The reference validator cuts at any `---`."""
    try:
        if "---" not in text and load_yaml(f"key: {text}") == {"key": text}:
            return text
    except InvalidYaml:
        pass
    return json.dumps(text, ensure_ascii=not text.isprintable()).replace("---", r"--\x2d")
