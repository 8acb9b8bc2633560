"""The long forms of tests/reliability. Prints a table a trial, and exits 1 at the first broken promise.

python -m bench.endurance [TRIAL...]
"""

import argparse
import errno
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.reliability import faults, fuzzing, processes
from tests.reliability.bombs import BOMBS, defuse
from tests.reliability.model import explore
from tests.reliability.scenes import CASES, Scene, Stage
from tests.support.githost import GitHost
from tests.support.world import World

SIGNALS = 200
CROWD, CROWD_ROUNDS = 20, 5


@contextmanager
def new_world():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        yield World(Path(folder), patch)


@contextmanager
def served(world):
    with GitHost(world.github) as host:
        world.serve_github_from(host.url)
        yield


def steps(options):
    yield "fault at every step", "commands", "runs", "old state", "new state"
    for fault in (faults.death, faults.ctrl_c, faults.full_disk, faults.refusal):
        reached = Counter()
        for name in CASES:
            with new_world() as world:
                scene = Scene(Stage(world), name)
                reached.update(scene.check_step(fault, step) for step in range(len(scene.steps)))
        yield fault.__name__, len(CASES), reached.total(), reached["old"], reached["new"]


def signals(options):
    yield "signal at a random moment", "runs", "old state", "new state"
    for number in (signal.SIGKILL, signal.SIGINT):
        with new_world() as world, served(world):
            stage, rng = Stage(world, filler=40), random.Random(number.name)
            scenes = [Scene(stage, name) for name in CASES]
            reached = Counter(
                processes.signal_at_random(scenes[run % len(scenes)], number, rng) for run in range(SIGNALS)
            )
        yield number.name, reached.total(), reached["old"], reached["new"]


def crowds(options):
    yield "crowd", "rounds", "processes a round"
    for _ in range(CROWD_ROUNDS):
        with new_world() as world, served(world):
            processes.crowd_on_one_project(world, CROWD)
    yield "one project", CROWD_ROUNDS, CROWD + 1
    for _ in range(CROWD_ROUNDS):
        with new_world() as world, served(world):
            processes.crowd_on_one_cache(Stage(world, filler=40), CROWD)
    yield "one cache", CROWD_ROUNDS, CROWD


def model(options):
    counts = Counter()
    with new_world() as world:
        explore(world, counts, projects=200, steps=50)
    yield tuple(counts)
    yield tuple(counts.values())


def fuzz(options):
    yield "format", "inputs", "accepted", "slowest, ms of CPU"
    for name in fuzzing.FORMATS:
        accepted, slowest = [], 0
        for data in fuzzing.inputs(name, 20_000):
            with tempfile.TemporaryDirectory() as scratch:
                start = time.process_time()
                accepted.append(fuzzing.is_accepted(name, data, Path(scratch)))
                slowest = max(slowest, time.process_time() - start)
        yield name, len(accepted), sum(accepted), round(slowest * 1000)


def bombs(options):
    yield "bomb", "exit code", "CPU, s"
    for name in BOMBS:
        with new_world() as world:
            code, usage = defuse(world, name)
        yield name, code, round(usage.ru_utime + usage.ru_stime, 1)


def disk(options):
    """Really fills the file system of `--small-disk`, leaving a little more room for each run."""
    if options.small_disk is None:
        return
    yield "command on a full disk", "refusals before it fitted"
    for name in CASES:
        with new_world() as world, tempfile.TemporaryDirectory(dir=options.small_disk) as folder:
            stage = Stage(world)
            stage.place = Path(folder).resolve()
            scene, blocks = Scene(stage, name), 0
            scene.prepare()
            while True:
                with _filled(Path(folder, "ballast"), blocks * 4096):
                    result = scene.run(None, None)
                if result.code == 0:
                    break
                assert result.code == 2 and "Free some disk space" in result.err, result.text
                assert scene.is_old()
                blocks += 1
            assert scene.check_recovery() == "new"
        yield name, blocks


@contextmanager
def _filled(ballast, room):
    with ballast.open("wb", buffering=0) as stream:
        try:
            for _ in range(16_384):
                stream.write(bytes(4096))
            raise SystemExit("--small-disk must be a file system of its own, of less than 64 MiB")
        except OSError as error:
            assert error.errno == errno.ENOSPC
        stream.truncate(stream.tell() - room)
    yield
    ballast.unlink()


TRIALS = {trial.__name__: trial for trial in (steps, signals, crowds, model, fuzz, bombs, disk)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=", ".join(TRIALS))
    parser.add_argument("--small-disk", help="an empty file system of a few MiB, for the trial `disk`")
    options = parser.parse_args()
    if unknown := set(options.trials) - TRIALS.keys():
        parser.error(f"no such trial: {', '.join(unknown)}")
    for name in options.trials or TRIALS:
        for number, row in enumerate(TRIALS[name](options)):
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
