"""The program that a function runs in. It is started by path and can import only the standard library.

It reads lines of JSON on stdin, first the skill and then one call at a time, and answers each with a line.
"""

import importlib
import importlib.machinery
import importlib.util
import json
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property
from types import ModuleType
from typing import Any


class Misuse(Exception):
    """A fault that its message explains in full."""


class AuditedFolder(importlib.machinery.SourceFileLoader):
    """Imports from a folder of the skill: the bytes that were audited, never what is on disk now."""

    def __init__(self, folder: str, sources: dict[str, bytes]) -> None:
        self.folder = folder
        self.sources = sources

    def find_spec(self, name: str, target: object = None) -> importlib.machinery.ModuleSpec | None:
        base = os.path.join(self.folder, name.rpartition(".")[2])
        for path in (os.path.join(base, "__init__.py"), base + ".py"):
            if path in self.sources:
                inside = None if path == base + ".py" else [base]
                return importlib.util.spec_from_file_location(
                    name, path, loader=self, submodule_search_locations=inside
                )
        if not any(path.startswith(base + os.sep) for path in self.sources):
            return None
        namespace = importlib.machinery.ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = [base]
        return namespace

    def exec_module(self, module: ModuleType) -> None:
        path = module.__file__ or ""
        exec(compile(self.sources[path], path, "exec", dont_inherit=True), vars(module))


class Host:
    def __init__(self, setup: dict[str, Any]) -> None:
        self.setup = setup
        self.services: dict[str, Any] = {}
        self.api = ModuleType("ponytail")
        with open(os.path.join(os.path.dirname(__file__), "api.py"), encoding="utf-8") as source:
            exec(source.read(), vars(self.api))
        sys.modules["ponytail"] = sys.modules["skillpm"] = self.api
        self.skill = self._find_class(self._import_index())()
        if not callable(getattr(self.skill, "run", None)):
            raise Misuse(f"{type(self.skill).__name__} in index.py has no `run` method")

    def _import_index(self) -> ModuleType:
        root = self.setup["folder"]
        sources = {
            os.path.join(root, *path.split("/")): text.encode("latin-1")
            for path, text in self.setup["sources"].items()
        }

        def audited_folder(entry: str) -> Any:
            folder = os.path.abspath(entry)
            if not (folder + os.sep).startswith(root + os.sep):
                raise ImportError
            return AuditedFolder(folder, sources)

        sys.path_hooks.insert(0, audited_folder)
        # Last, so that a file named like a standard module does not break what imports that module.
        sys.path.append(root)
        index = ModuleType("index")
        index.__file__, index.__path__, index.__package__ = os.path.join(root, "index.py"), [root], "index"
        sys.modules["index"] = index
        AuditedFolder(root, sources).exec_module(index)
        return index

    def _find_class(self, index: ModuleType) -> Any:
        base, name = self.api.Skill, self.setup["name"]
        classes = [c for c in vars(index).values() if isinstance(c, type) and base in c.__mro__[1:]]
        if not classes:
            raise Misuse("index.py has no subclass of Skill")
        # The last is the most derived, where a subclass inherits its name.
        for candidate in reversed(classes):
            found = getattr(candidate, "name", None)
            if found == name or str(found).lower() == self.setup["upstream_name"]:
                return candidate
        raise Misuse(f"index.py names the skill {found!r}, but meta.yaml names it {name!r}")

    def call(self, request: dict[str, Any]) -> dict[str, Any]:
        context = self.api.Context(request["session_id"], request["state"], self.service)
        result = self.skill.run(context, **{**self.unconfirmed, **request["arguments"]})
        if isinstance(result, Coroutine):
            result = self.loop.run(result)
        return {"result": result, "state": dict(context.state)}

    @cached_property
    def unconfirmed(self) -> dict[str, bool]:
        """Passed to a `run` that takes it, so that no default of its own can stand in for a person."""
        code = getattr(self.skill.run, "__code__", None)
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
        return {"confirmed": False} if "confirmed" in names else {}

    @cached_property
    def loop(self) -> Any:
        """One for all calls, because clients that a skill keeps are tied to the loop that made them."""
        import asyncio

        return asyncio.Runner()

    def service(self, name: str) -> Any:
        if name not in self.services:
            if name not in self.setup["services"]:
                raise Misuse(f"no service named {name!r} is set under [services] in {self.setup['config']}")
            factory, arguments, folder = self.setup["services"][name]
            sys.path += [path for path in (folder, *self.setup["libraries"]) if path and path not in sys.path]
            try:
                found = pkgutil.resolve_name(factory)
            except (ImportError, AttributeError, ValueError) as error:
                where = self.setup["config"]
                raise Misuse(f"the service {name!r} in {where} cannot be imported: {error}") from None
            self.services[name] = found(**arguments) if callable(found) else found
        return self.services[name]


def plain(value: Any) -> Any:
    """JSON for the common values that have none."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, os.PathLike) or type(value).__module__ in ("decimal", "uuid"):
        return str(value)
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise TypeError(f"JSON has no {type(value).__name__}")


def encode(reply: dict[str, Any]) -> bytes:
    try:
        return json.dumps(reply, default=plain, allow_nan=False).encode() + b"\n"
    except (TypeError, ValueError, RecursionError) as error:
        raise Misuse(f"its result or ctx.state cannot be passed on as JSON: {error}") from None


def failure(error: BaseException, root: str) -> dict[str, Any]:
    if isinstance(error, Misuse):
        return {"error": str(error)}
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    return {
        "error": f"{type(error).__name__}: {error}",
        "places": [
            f"at {os.path.relpath(path, root)}, line {line}" for path, line in frames if path.startswith(root)
        ][-5:],
        "module": error.name if isinstance(error, ModuleNotFoundError) else None,
    }


def end_with_parent(parent: int) -> None:
    """A call that hangs would otherwise outlive a skillpm that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    end_group()


def end_group() -> None:
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)


def main() -> None:
    # The skill gets an empty stdin and prints to stderr, so that it cannot disturb the exchange.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=end_with_parent, args=(os.getppid(),), daemon=True).start()
    setup = json.loads(requests.readline())
    host = None
    for line in requests:
        try:
            host = host or Host(setup)
            request = json.loads(line)
            reply = encode(host.call(request) if request else {})
        except BaseException as error:
            reply = encode(failure(error, setup["folder"]))
        replies.write(reply)
        replies.flush()
    # Letting go of the skill closes its files, and the exit handlers may save its data.
    with suppress(BaseException):
        del host
        importlib.import_module("atexit")._run_exitfuncs()
    end_group()


if __name__ == "__main__":
    main()
