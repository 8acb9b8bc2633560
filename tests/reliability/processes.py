"""Trials with real processes, which the tests run small and `bench/endurance.py` runs at full size."""

import os
import shutil
import time
from contextlib import suppress

from skillpm.project.journal import AREAS
from tests.reliability.scenes import AGENT_FOLDERS, AGENTS, SOURCE, seen_by_user, version_of
from tests.support.files import read_files


def ended(process):
    out, err = process.communicate(timeout=300)
    assert "Traceback" not in err and "unexpected" not in err, err
    return out + err


def _begun(scene, cold, from_staging):
    """The case's command under way. Start-up is most of a run, so some trials skip to the first write."""
    scene.prepare()
    if cold:
        shutil.rmtree(scene.world.cache)
    process = scene.world.spawn(*scene.case.command, start_new_session=True)
    areas = scene.world.project / ".skillpm" / AREAS
    while from_staging and process.poll() is None and not (areas.is_dir() and os.listdir(areas)):
        time.sleep(0.0002)
    return process


def signal_at_random(scene, number, rng):
    """Signal the command as a terminal would, and say which state the next command reached."""
    cold, from_staging = rng.random() < 0.5, rng.random() < 0.6
    while True:
        if (cold, from_staging) not in scene.seconds:
            process, start = _begun(scene, cold, from_staging), time.monotonic()
            ended(process)
            scene.seconds[cold, from_staging] = time.monotonic() - start
        process = _begun(scene, cold, from_staging)
        time.sleep(rng.uniform(0, scene.seconds[cold, from_staging]))
        with suppress(ProcessLookupError):
            if process.poll() is None:
                os.killpg(process.pid, number)
        _, err = process.communicate(timeout=60)
        reached = scene.check_recovery()
        if process.returncode:
            break
        assert reached == "new"
        del scene.seconds[cold, from_staging]
    # Until the interpreter has reached skillpm's first line, Ctrl-C is Python's to report.
    assert os.path.join("skillpm", "cli") not in err, err
    assert process.returncode in (130, -number) or "Traceback" in err or "Fatal Python" in err, err
    assert "error" not in err.lower() or "Traceback" in err, err
    return reached


def crowd_on_one_project(world, size):
    """Adds, removes, installs and readers all at once. No entry is lost, and none comes back."""
    coming, going = [f"new{n}" for n in range(size - size // 4)], [f"old{n}" for n in range(size // 4)]
    world.repo(SOURCE, {path: c for name in (*coming, *going) for path, c in version_of(name, 1).items()})
    world.run("add", SOURCE, "-y", *AGENTS, *(word for name in going for word in ("-s", name)))
    commands = [("add", SOURCE, "-s", name, "-y") for name in coming]
    commands += [("remove", name, "-y") for name in going] + [("install",)]
    processes = [world.spawn(*command) for command in commands]
    while any(process.poll() is None for process in processes):
        world.run("list")
        world.run("verify")
    for process in processes:
        said = ended(process)
        assert process.returncode == 0, said
    assert sorted(world.locked) == sorted(world.toml("skills.toml")["skills"]) == sorted(coming)
    for folder in AGENT_FOLDERS:
        assert sorted(os.listdir(world.project / folder)) == sorted(coming)
    world.run("verify")


def crowd_on_one_cache(stage, size):
    """Projects at two commits of one source fill an empty cache at once; each can then do without it."""
    world = stage.world
    shutil.rmtree(world.cache)
    locks = [(stage.cloned, stage.pulled)[number % 2] for number in range(size)]
    projects = [stage.new_project(files) for files in locks]
    for process in [world.spawn("install", "--locked", cwd=project) for project in projects]:
        said = ended(process)
        assert process.returncode == 0, said
    for files, project in zip(locks, projects, strict=True):
        again = stage.new_project(files)
        world.run("install", "--locked", "--offline")
        assert seen_by_user(project) == seen_by_user(again) and read_files(again / AGENT_FOLDERS[0])
