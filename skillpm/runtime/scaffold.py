"""The files of a new pipeline or function, which lint clean and pass their own test."""

import json
import re

from skillpm.skill.model import Kind

_PIPELINE = {
    "skill.yaml": """\
name: NAME
description: Summarise a text in one sentence. Use when asked for a summary.
version: 0.1.0
inputs:
  - {name: text, description: The text to summarise, required: true, type: text}
execute:
  - type: shell
    command: printf '%s' {{input.text}} | wc -w
    capture: true
  - type: prompt
    template: |
      Summarise this text of {{shell_output}} words in one sentence.

      {{input.text}}
""",
    "tests/cases.yaml": """\
cases:
  - name: keeps the subject
    inputs: {text: The library opens at nine on weekdays and at ten on Saturdays.}
    expect: {pattern: (?i)library}
""",
}
_FUNCTION = {
    "meta.yaml": """\
name: NAME
description: Greet a person by name. Use when asked to say hello.
version: 0.1.0
parameters:
  - {name: who, type: string, description: The person to greet, default: friend}
""",
    "index.py": """\
from skillpm import Skill


class CLASS(Skill):
    name = NAME

    def run(self, ctx, who="friend"):
        return {"message": f"Hello, {who}"}
""",
    "tests/cases.yaml": """\
cases:
  - name: greets by name
    inputs: {who: Ada}
    expect:
      fields: {message: "Hello, Ada"}
""",
}


def scaffold(kind: Kind, name: str) -> dict[str, str]:
    """Text by path, for `Kind.PIPELINE` or `Kind.FUNCTION`."""
    from skillpm.skill.frontmatter import load_yaml

    quoted = json.dumps(name, ensure_ascii=False)
    class_name = re.sub(r"[\W_]", "", name.title()) + "Skill"

    def fill(path: str, text: str) -> str:
        values = {
            "NAME": name if path.endswith(".yaml") and load_yaml(name) == name else quoted,
            "CLASS": class_name if class_name.isidentifier() and class_name != "Skill" else "NewSkill",
        }
        return re.sub("NAME|CLASS", lambda found: values[found[0]], text)

    files = {Kind.PIPELINE: _PIPELINE, Kind.FUNCTION: _FUNCTION}[kind]
    return {path: fill(path, text) for path, text in files.items()}
