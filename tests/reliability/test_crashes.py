"""A seeded sample of the steps of each command; `python -m bench.endurance` tries them all."""

import random

import pytest

from tests.reliability.faults import ctrl_c, death, full_disk, refusal
from tests.reliability.scenes import CASES, Scene


@pytest.mark.parametrize("name", CASES)
def test_a_fault_at_any_step_leaves_the_old_state_or_the_new(stage, name):
    scene = Scene(stage, name)
    renames = [number for number, (call, _) in enumerate(scene.steps) if call in ("rename", "replace")]
    choose = random.Random(name).choice
    for fault in (death, ctrl_c, full_disk, refusal):
        scene.check_step(fault, choose(renames))
    scene.check_step(death, choose(range(len(scene.steps))))
