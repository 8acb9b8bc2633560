"""`meta.yaml` beside `index.py`."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from typing import NamedTuple

from skillpm.runtime.formats.fields import Fields
from skillpm.runtime.formats.parameters import Parameter, read_parameters

ENTRY = "index.py"
_FIELDS = (
    *("name", "description", "when_to_use", "version", "author", "changelog"),
    *("enabled", "timeout", "idempotent", "env", "parameters"),
)


class Function(NamedTuple):
    parameters: tuple[Parameter, ...]
    enabled: bool
    timeout: float | None
    idempotent: bool
    """Whether a call that failed may be repeated."""
    env: tuple[str, ...]


def read_function(fields: Fields) -> Function:
    fields.known(_FIELDS)
    fields.text("name")
    fields.text("description")
    env = fields.texts("env")
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in env):
        fields.fault("env", "must list the names of variables, without values")
    return Function(
        read_parameters(fields, "parameters", "string"),
        fields.get("enabled", bool, True),
        fields.seconds("timeout"),
        fields.get("idempotent", bool, False),
        env,
    )


def code_problems(source: bytes, name: str, parameters: Collection[str]) -> Iterator[tuple[int, str]]:
    """Line and text of what is sure to go wrong in `index.py`, found without running it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        yield getattr(error, "lineno", None) or 1, f"is not valid Python: {getattr(error, 'msg', error)}"
        return
    classes = [node for node in ast.walk(module) if isinstance(node, ast.ClassDef) and node.bases]
    if not classes:
        imported = (node.module for node in ast.walk(module) if isinstance(node, ast.ImportFrom))
        if set(imported) <= {"ponytail", "skillpm"}:
            yield 1, "has no subclass of Skill"
        return
    named = {found: node for node in classes if (found := _declared_name(node)) is not None}
    if name in named:
        yield from _signature_problems(named[name], parameters)
    elif len(named) == len(classes):
        found, node = next(iter(named.items()))
        yield node.lineno, f"names the skill {found!r}, but meta.yaml names it {name!r}"


def _declared_name(node: ast.ClassDef) -> object:
    for statement in node.body:
        match statement:
            case ast.Assign([ast.Name("name")], ast.Constant(value)):
                return value
            case ast.AnnAssign(ast.Name("name"), _, ast.Constant(value)):
                return value
    return None


def _signature_problems(node: ast.ClassDef, parameters: Collection[str]) -> Iterator[tuple[int, str]]:
    methods = (item for item in node.body if isinstance(item, ast.FunctionDef | ast.AsyncFunctionDef))
    run = next((method for method in methods if method.name == "run"), None)
    if run is None:
        if [ast.unparse(base) for base in node.bases] == ["Skill"]:
            yield node.lineno, f"has no `run` method in {node.name}"
    elif not run.args.kwarg and not run.decorator_list:
        accepted = {argument.arg for argument in (*run.args.args, *run.args.kwonlyargs)}
        if lacking := [name for name in parameters if name not in accepted]:
            yield run.lineno, f"has a `run` that does not take {', '.join(lacking)}, which meta.yaml declares"
