import os
import random
import signal

import pytest

from tests.reliability.processes import crowd_on_one_cache, crowd_on_one_project, ended, signal_at_random
from tests.reliability.scenes import Scene


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_signal_at_a_random_moment(stage, name):
    scene, rng = Scene(stage, "install over an edit"), random.Random(name)
    for _ in range(2):
        signal_at_random(scene, signal.Signals[name], rng)


def test_processes_on_one_project_lose_no_entry(world):
    crowd_on_one_project(world, 4)


@pytest.mark.parametrize("command", ["verify", "list"])
def test_a_reader_never_reports_the_middle_of_a_change(stage, monkeypatch, command):
    world, lstat = stage.world, os.lstat

    def after_a_removal(path, **options):
        if str(path).endswith("alpha"):
            monkeypatch.setattr(os, "lstat", lstat)
            ended(world.spawn("remove", "alpha", "-y"))
        return lstat(path, **options)

    monkeypatch.setattr(os, "lstat", after_a_removal)
    assert [skill["name"] for skill in world.run(command, "--json").json["skills"]] == ["gamma"]


def test_projects_share_one_cache(stage):
    crowd_on_one_cache(stage, 4)
