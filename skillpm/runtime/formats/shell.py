"""Turns a shell step's template into a script in which every value is one piece of data.

A value never enters the command's text. It is assigned to a shell variable, and its placeholder becomes a
reference to that variable, quoted to suit where it stands. Places that would run the value are refused.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from skillpm.runtime.formats.templates import render, variables

if TYPE_CHECKING:
    from tree_sitter import Node

_MARKER = re.compile(rb"skillpm_value_(\d+)_")
_SHELL = re.compile(r"(ba|da|z|k|a|fi)?sh")
# For each program, the option whose argument is code.
_CODE_OPTIONS = (
    (re.compile(rf"{_SHELL.pattern}|su|flock|script"), re.compile(r"-[a-zA-Z]*c[a-zA-Z]*|--command")),
    (re.compile(r"python[\d.]*"), re.compile(r"-[a-zA-Z]*c")),
    (re.compile(r"node|perl|ruby|php|osascript"), re.compile(r"-[a-z]*[eE]|-[pr]|--eval|--print")),
    (re.compile(r"pwsh|powershell"), re.compile(r"(?i)-c(ommand)?")),
    (re.compile(r"env"), re.compile(r"-S|--split-string")),
)
_RUN_THEIR_ARGUMENTS = frozenset({"eval", "trap", "alias", "let", "ssh", "watch"})
_PREFIXES = frozenset({"command", "builtin", "exec", "env", "sudo", "nohup", "time", "nice"})
_QUOTING = {
    "string": "{}",
    "heredoc_body": "{}",
    "raw_string": "'\"{}\"'",
    "command_substitution": '"{}"',
}


class UnsafeTemplate(ValueError):
    pass


class ShellCommand(NamedTuple):
    template: str
    text: str
    """The command with references in place of placeholders."""
    variables: tuple[str, ...]

    def script(self, value_of: Callable[[str], str]) -> str:
        assignments = (
            f"skillpm_{number}={shlex.quote(value_of(name))}; " for number, name in enumerate(self.variables)
        )
        return "".join(assignments) + self.text + "\n"


def compile_command(template: str) -> ShellCommand:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(variables(template)))}
    names = tuple(numbers)
    if not names:
        return ShellCommand(template, render(template, str), ())
    if "skillpm_" in template:
        raise UnsafeTemplate("uses a name that starts with `skillpm_`, which is reserved")
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    marked = render(template, lambda name: f"skillpm_value_{numbers[name]}_").encode(errors="replace")
    root = Parser(Language(tree_sitter_bash.language())).parse(marked + b"\n").root_node
    if root.has_error:
        raise UnsafeTemplate("is not valid shell, so no value can be placed in it safely")

    def reference(marker: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*marker.span()) or root
        if danger := _danger(node):
            raise UnsafeTemplate(
                f"has {{{{{names[int(marker[1])]}}}}} {danger}; pass it as an argument of its own"
            )
        quoting = next((_QUOTING[up.type] for up in _upward(node) if up.type in _QUOTING), '"{}"')
        return quoting.format(f"${{skillpm_{int(marker[1])}}}").encode()

    return ShellCommand(template, _MARKER.sub(reference, marked).decode(), names)


def _upward(node: "Node | None") -> Iterator["Node"]:
    while node is not None:
        yield node
        node = node.parent


def _text(node: "Node") -> str:
    return (node.text or b"").decode()


def _danger(marker: "Node") -> str | None:
    """How the place of `marker` would make syntax of a value, if it would."""
    if marker.type in ("variable_name", "ansi_c_string", "heredoc_start", "heredoc_end"):
        return "where the shell expands no variable"
    for node in _upward(marker):
        parent = node.parent
        if node.type == "command_name":
            return "as the name of the program to run"
        if _is_arithmetic(node):
            return "in arithmetic, which can run commands"
        if parent is None:
            break
        if node.type == "heredoc_body" and any(
            child.type == "heredoc_start" and re.search(r"['\"\\]", _text(child)) for child in parent.children
        ):
            return "in a quoted here-document, where the shell expands no variable"
        if parent.type == "command" and node.type != "variable_assignment" and _is_code(parent, node):
            return "where a program would run it as code"
        if _feeds_a_shell(node, parent):
            return "where a shell would read it as commands"
    return None


def _is_arithmetic(node: "Node") -> bool:
    if node.type == "test_command":
        return _text(node).startswith("[[") and bool(re.search(r"\s-(eq|ne|[lg][te]|v)\s", _text(node)))
    if node.type == "expansion":
        return bool(re.match(r"\$\{\w+:(?![-=?+])", _text(node)))
    if node.type in ("compound_statement", "command_substitution"):
        return _text(node).startswith(("((", "$(("))
    return node.type in ("arithmetic_expansion", "subscript")


def _words(command: "Node", before: int | None = None) -> list[str]:
    """The command's program and arguments, without quotes, folders or prefixes such as `sudo`."""
    nodes = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    return [
        _text(node).strip("'\"").rpartition("/")[2]
        for node in nodes
        if before is None or node.start_byte < before
    ]


def _is_code(command: "Node", argument: "Node") -> bool:
    words = [word for word in _words(command, argument.start_byte) if word != "--"]
    program = next((word for word in words if word not in _PREFIXES), None)
    if program is None:
        return bool(words) and not re.match(r"\w+=", _text(argument))
    return program in _RUN_THEIR_ARGUMENTS or any(
        option.fullmatch(words[-1]) and any(map(programs.fullmatch, words[:-1]))
        for programs, option in _CODE_OPTIONS
    )


def _feeds_a_shell(node: "Node", parent: "Node") -> bool:
    if parent.type == "pipeline":
        readers = [child for child in parent.named_children if child.start_byte > node.start_byte]
    elif node.type in ("heredoc_redirect", "herestring_redirect"):
        piped = [child for part in node.named_children if part.type == "pipeline" for child in part.children]
        readers = [parent.child_by_field_name("body") or parent, *piped]
    else:
        return False
    for reader in readers:
        words = [word for word in _words(reader) if word not in _PREFIXES]
        if words and _SHELL.fullmatch(words[0]) and all(word.startswith("-") for word in words[1:]):
            return True
    return False
