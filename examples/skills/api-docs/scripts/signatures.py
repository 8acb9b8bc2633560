"""Print the public signatures and docstrings of a Python file, without running it."""

import ast
import sys
from pathlib import Path


def describe(parent, prefix=""):
    for node in parent.body:
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            continue
        if node.name.startswith("_") and node.name != "__init__":
            continue
        is_class = isinstance(node, ast.ClassDef)
        if is_class:
            print(f"class {prefix}{node.name}")
        else:
            returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            print(f"{prefix}{node.name}({ast.unparse(node.args)}){returns}")
        for line in (ast.get_docstring(node) or "").splitlines():
            print(f"    {line}")
        if is_class:
            describe(node, f"{prefix}{node.name}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: signatures.py FILE")
    describe(ast.parse(Path(sys.argv[1]).read_bytes()))
