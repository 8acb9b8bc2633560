"""What changed since a skill was last tested. Kept in the user's cache, with hashes in place of outputs."""

import json
import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from skillpm.folders import cache_dir, write_atomically
from skillpm.runtime.testing.running import CaseResult


def compare_and_record(folder: Path, results: Sequence[CaseResult]) -> tuple[list[CaseResult], list[str]]:
    """`results` with their changes, and the names of cases that are gone."""
    path = cache_dir() / "test-runs" / f"{sha256(os.fsencode(folder)).hexdigest()[:24]}.json"
    try:
        last = {
            (file, name): (status, output) for file, name, status, output in json.loads(path.read_bytes())
        }
    except (FileNotFoundError, ValueError, TypeError):
        last = {}
    now = {
        (result.file, result.name): (result.status, sha256(ascii(result.output).encode()).hexdigest())
        for result in results
    }
    write_atomically(path, json.dumps([(*key, *value) for key, value in now.items()]).encode())

    def change(key: tuple[str, str]) -> str:
        if key not in last:
            return "new" if last else ""
        if last[key][0] != now[key][0]:
            return f"was {last[key][0]}"
        return "output changed" if last[key] != now[key] else ""

    changed = [result._replace(change=change((result.file, result.name))) for result in results]
    return changed, [name for file, name in last if (file, name) not in now]
