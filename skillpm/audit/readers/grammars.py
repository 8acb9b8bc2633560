"""Syntax trees from tree-sitter."""

from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

_PACKAGES = {
    "shell": ("tree_sitter_bash", "language"),
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
}


@cache
def _grammar(language: str) -> Language:
    package, function = _PACKAGES[language]
    return Language(getattr(import_module(package), function)())


def parse(data: bytes, language: str) -> Node:
    # A parser is not shared, because threads audit side by side.
    return Parser(_grammar(language)).parse(data).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""
