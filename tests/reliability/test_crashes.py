"""A seeded sample of the steps of each command; `python -m bench.endurance` tries them all."""

import random

import pytest

from tests.reliability.faults import ctrl_c, death, full_disk, refusal
from tests.reliability.scenes import CASES, EDIT, Scene, seen_by_user
from tests.support.files import read_files


@pytest.mark.parametrize("name", CASES)
def test_a_fault_at_any_step_leaves_the_old_state_or_the_new(stage, name):
    scene = Scene(stage, name)
    renames = [number for number, (call, _) in enumerate(scene.steps) if call in ("rename", "replace")]
    choose = random.Random(name).choice
    for fault in (death, ctrl_c, full_disk, refusal):
        scene.check_step(fault, choose(renames))


def test_death_at_every_step_of_the_change_with_most_to_lose(stage):
    scene = Scene(stage, "install over an edit")
    reached = [scene.check_step(death, step) for step in range(len(scene.steps))]
    assert reached == sorted(reached, reverse=True) and set(reached) == {"old", "new"}


def test_recovery_can_itself_be_cut_short(stage):
    scene = Scene(stage, "install over an edit")
    for crash in (scene.commit_step, scene.commit_step + 1):
        scene.prepare()
        scene.run(death, crash)
        deaths = 0
        while scene.run(death, deaths, ("list",)) is None:
            scene.check_nothing_is_half()
            deaths += 1
        assert deaths > 3
        assert scene.check_recovery() == ("old" if crash == scene.commit_step else "new")


def test_edits_made_after_a_crash_survive_the_recovery(stage):
    scene = Scene(stage, "update")
    scene.prepare()
    scene.run(death, scene.commit_step)
    project = stage.world.write({".agents/skills/alpha/mine.md": EDIT})
    manifest = (project / "skills.toml").read_bytes() + b"# Mine.\n"
    stage.world.write({"skills.toml": manifest})
    assert "a copy is in" in stage.world.run("list").err
    assert EDIT in read_files(project / ".skillpm/backups").values()
    assert (project / "skills.toml").read_bytes() == manifest


@pytest.mark.parametrize("path", [".claude/skills/beta/SKILL.md", "skills.toml"])
def test_a_save_while_the_change_is_staged_stops_it(stage, path):
    scene = Scene(stage, "remove")
    scene.prepare()
    project = stage.world.project

    def save(call, is_first):
        if is_first:
            (project / path).write_bytes(b"# " + EDIT)

    journal = next(number for number, (_, name) in enumerate(scene.steps) if "journal" in name)
    assert "was edited while" in scene.run(save, journal, ("remove", "beta", "-y")).err
    assert seen_by_user(project) == scene.old | {path: (b"# " + EDIT, scene.old[path][1])}
