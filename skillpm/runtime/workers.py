"""Worker processes, kept warm between calls. Each holds one function and takes one call at a time."""

import json
import os
import site
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillpm.folders import config_dir
from skillpm.reporter import Reporter
from skillpm.runtime.environments import REQUIREMENTS, interpreter
from skillpm.runtime.formats.function import Function
from skillpm.runtime.outcome import Caller, SkillFailed
from skillpm.runtime.processes import MAX_OUTPUT_BYTES, Drain, end, last_lines, limited, start
from skillpm.runtime.runnable import Runnable
from skillpm.runtime.settings import Settings

DEFAULT_SECONDS = 30
_MIN_START_SECONDS = 10
_MIN_SECRET_LENGTH = 6
_PROGRAM = str(Path(__file__).with_name("worker.py"))
# Common modules that are installed under another name.
_PACKAGES = {
    "yaml": "PyYAML",
    "PIL": "Pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "jwt": "PyJWT",
    "sklearn": "scikit-learn",
}


class MayRepeat(SkillFailed):
    """A failure that another try might not meet."""


class Worker:
    def __init__(self, skill: Runnable, command: list[str], env: dict[str, str], cwd: str | None) -> None:
        self._skill = skill
        self._secrets = [value for value in env.values() if len(value) >= _MIN_SECRET_LENGTH]
        self._process = start([*command, "-B", "-u", "-X", "utf8", _PROGRAM], env, cwd, subprocess.PIPE)
        self._printed = Drain(self._process.stderr)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def exchange(self, messages: list[dict[str, Any]], seconds: float, caller: Caller) -> dict[str, Any]:
        """Send `messages` and return the answer to the last."""
        process, name = self._process, self._skill.name
        assert process.stdin and process.stdout
        line = b""
        with limited(process, name, seconds, caller.cancelled), suppress(OSError):
            process.stdin.write(
                b"".join(json.dumps(message, default=str).encode() + b"\n" for message in messages)
            )
            process.stdin.flush()
            line = process.stdout.readline(MAX_OUTPUT_BYTES)
        if not line.endswith(b"\n"):
            self.close()
            if len(line) == MAX_OUTPUT_BYTES:
                raise SkillFailed(
                    f"{name} returned more than {MAX_OUTPUT_BYTES >> 20} MiB", "Have it return less."
                )
            message = f"{name} crashed with exit code {process.returncode}"
            raise MayRepeat(
                message, "Look for the cause in its index.py.", last_lines(self._mask(self._printed.finish()))
            )
        if printed := self._printed.take():
            caller.trace(f"{name} printed", self._mask(printed))
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise self._failure(reply)
        return reply

    def _failure(self, reply: dict[str, Any]) -> SkillFailed:
        skill, places = self._skill, reply.get("places", ())
        if module := (reply.get("module") or "").partition(".")[0]:
            package = _PACKAGES.get(module, f"the package that provides {module}")
            hint = f"Add {package} to {skill.folder / REQUIREMENTS}."
            return SkillFailed(
                f"{skill.name} imports {reply['module']}, which is not installed", hint, places
            )
        kind = MayRepeat if places else SkillFailed
        return kind(f"{skill.name} failed: {self._mask(reply['error'])}", "", places)

    def _mask(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def close(self) -> None:
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError):
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        end(process, search=True)
        process.wait()
        process.stdout.close()


class Workers:
    """Safe to use from many threads."""

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self._settings = settings
        self._reporter = reporter
        self._idle: list[tuple[object, Worker]] = []
        self._lock = threading.Lock()

    def call(
        self, skill: Runnable, function: Function, arguments: Mapping[str, Any] | None, caller: Caller
    ) -> Any:
        """Call the function once. Without `arguments`, only load it."""
        seconds = self._settings.time_limit(function.timeout, DEFAULT_SECONDS)
        key = (skill.version, caller.folder, caller.environment)
        worker = self._take(key) or self._start(skill, function, seconds, caller)
        try:
            if arguments is None:
                return None
            state = caller.conversation.state
            request = {"arguments": arguments, "session_id": caller.conversation.id, "state": state}
            reply = worker.exchange([request], seconds, caller)
            caller.conversation.merge(state, reply["state"])
            return reply["result"]
        finally:
            self._release(key, worker)

    def _take(self, key: object) -> Worker | None:
        while True:
            with self._lock:
                places = (place for place in reversed(range(len(self._idle))) if self._idle[place][0] == key)
                if (place := next(places, None)) is None:
                    return None
                _, worker = self._idle.pop(place)
            if worker.is_alive:
                return worker
            worker.close()

    def _release(self, key: object, worker: Worker) -> None:
        if worker.is_alive:
            with self._lock:
                self._idle.append((key, worker))
                if len(self._idle) <= 2 * self._settings.concurrency:
                    return
                _, worker = self._idle.pop(0)
        worker.close()

    def _start(self, skill: Runnable, function: Function, seconds: float, caller: Caller) -> Worker:
        available = {**os.environ, **caller.environment}
        # Python cannot start on Windows without SYSTEMROOT.
        env = {name: available[name] for name in (*function.env, "SYSTEMROOT") if name in available}
        setup = {
            "folder": str(skill.folder),
            "name": skill.skill.declared_name,
            "upstream_name": skill.upstream_name.lower() or None,
            "sources": {path: data.decode("latin-1") for path, data in skill.sources.items()},
            "services": dict(self._settings.services),
            "libraries": [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *site.getsitepackages()],
            "config": str(config_dir() / "config.toml"),
        }
        worker = Worker(skill, interpreter(skill, self._reporter, caller.cancelled), env, caller.folder)
        try:
            worker.exchange([setup, {}], max(seconds, _MIN_START_SECONDS), caller)
        except BaseException:
            worker.close()
            raise
        return worker

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for _, worker in idle:
            worker.close()
