import os
import random
import signal

import pytest

from tests.reliability.processes import crowd_on_one_cache, crowd_on_one_project, signal_at_random
from tests.reliability.scenes import Scene


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_signal_at_a_random_moment(stage, name):
    scene, rng = Scene(stage, "install over an edit"), random.Random(name)
    for _ in range(2):
        signal_at_random(scene, signal.Signals[name], rng)


def test_processes_on_one_project_lose_no_entry(world):
    crowd_on_one_project(world, 4)


def test_projects_share_one_cache(stage):
    crowd_on_one_cache(stage, 4)
