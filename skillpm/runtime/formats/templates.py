"""`{{variable}}` in a pipeline's text."""

import json
import re
from collections.abc import Callable
from typing import Any

# Braces around anything else, such as JSON or Go's `{{.Name}}`, are plain text. So is `\{{name}}`.
_PLACEHOLDER = re.compile(r"(\\?)\{\{[ \t]*+([^\W\d][\w.-]*+)[ \t]*+\}\}")


def variables(template: str) -> list[str]:
    return [name for escaped, name in _PLACEHOLDER.findall(template) if not escaped]


def sole_variable(template: str) -> str | None:
    """The variable's name, if the template is that and nothing else."""
    found = _PLACEHOLDER.fullmatch(template)
    return found[2] if found and not found[1] else None


def render(template: str, value_of: Callable[[str], Any]) -> str:
    """One pass, so that a value is never read as a template."""
    return _PLACEHOLDER.sub(lambda found: found[0][1:] if found[1] else as_text(value_of(found[2])), template)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
