"""`skill search` against `skill --version`, on the bundled index and at 100,000 entries.

Run `python -m bench.search_speed`. The large index repeats the bundled entries under other owners and names,
so that words are as unevenly common as they really are.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from bench import tables
from bench.search_quality import SETS, queries
from skillpm.folders import write_atomically
from skillpm.registry.entries import dump_shard, parse_shard, shard_hash
from skillpm.registry.layout import SHARDS, Listed, dump_manifest, read_manifest
from skillpm.registry.local import ADVISORIES, MANIFEST, bundled_index

COMMONEST = ["code", "create", "data analysis", "review my code and write tests for the api before we deploy"]


def write_large_index(folder: Path, entries: int) -> None:
    index = bundled_index()
    shards = [index.read(one.file, partial(parse_shard, listed=one)) for one in read_manifest(index)]
    words = sorted({word for shard in shards for entry in shard.entries for word in entry.terms.split()})
    words = [word for word in words if word.isascii()]
    choose = random.Random(0).choice
    left = entries - sum(len(shard.entries) for shard in shards)
    manifest = []
    for number in count():
        if left <= 0:
            break
        shard = shards[number % len(shards)]
        renamed = tuple(
            entry._replace(name=f"{choose(words)}-{entry.name}") for entry in shard.entries[:left]
        )
        source = f"https://github.com/owner{number}/{shard.source.rpartition('/')[2]}"
        data = dump_shard(shard._replace(source=source, entries=renamed))
        manifest.append(Listed(source, len(renamed), f"{SHARDS}/{number}.json", shard_hash(data.decode())))
        write_atomically(folder / manifest[-1].file, data)
        left -= len(renamed)
    write_atomically(folder / MANIFEST, dump_manifest(manifest))
    write_atomically(folder / ADVISORIES, b"")


class Runner:
    """Each has a home of its own."""

    def __init__(self, program: Path, home: Path, cpu: bool) -> None:
        self._program = program
        self._clock = _children_cpu if cpu else time.perf_counter
        # By HOME alone, so that finding the user's folders is part of what is timed.
        kept = {
            name: value for name, value in os.environ.items() if not name.startswith(("SKILLPM_", "XDG_"))
        }
        self._environment = {**kept, "HOME": str(home)}

    def seconds(self, *arguments: object) -> float:
        command = [self._program, *map(str, arguments)]
        started = self._clock()
        subprocess.run(command, env=self._environment, check=True, capture_output=True)
        return self._clock() - started


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def row(title: str, runs: dict[str, Runner], repeats: int) -> list[str]:
    """Each search follows a `--version`, so that both meet the same load."""
    versions, searches = [], {}
    for words, runner in runs.items():
        pairs = [(runner.seconds("--version"), runner.seconds("search", words)) for _ in range(repeats)]
        versions += [version for version, _ in pairs]
        searches[words] = median(search for _, search in pairs)
    version, usual, slowest = (
        median(versions),
        median(searches.values()),
        max(searches, key=searches.__getitem__),
    )
    cells = (f"{tables.seconds(value)}, {value / version:.2f}x" for value in (usual, searches[slowest]))
    return [title, tables.seconds(version), *cells, slowest]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.search_speed", description=__doc__)
    parser.add_argument("--skill", type=Path, default=Path(sys.executable).with_name("skill"))
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a busy machine")
    arguments = parser.parse_args()
    asked = [query.words for query in queries(SETS[0])] + COMMONEST
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)

        def runner(home: str) -> Runner:
            return Runner(arguments.skill, root / home, arguments.cpu)

        rows = [row("first search, empty cache", {words: runner(words) for words in asked[:9]}, 1)]
        rows.append(row("bundled index", dict.fromkeys(asked, runner("small")), arguments.repeats))
        write_large_index(root / "index", arguments.entries)
        adding = runner("large").seconds("index", "add", "large", root / "index")
        rows.append(
            row(f"{arguments.entries:,} entries", dict.fromkeys(asked, runner("large")), arguments.repeats)
        )
    print(tables.markdown(["case", "--version", "median query", "slowest query", "which"], rows))
    print(f"`index add` of the large index: {tables.seconds(adding)}")


if __name__ == "__main__":
    main()
