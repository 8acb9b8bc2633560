"""A clone brings its manifest, lock, agent folders and `.skillpm/`, and any of them may lie."""

import json
import os
import shutil

import pytest

from skillpm.project.scope import Scope
from skillpm.project.state import parked_path
from skillpm.project.targets import Slot
from skillpm.skill.folder import read_folder
from tests.support.files import Link, read_files, skill_md

COMMANDS = [("list",), ("install",), ("install", "--force"), ("rollback", "-y"), ("remove", "--all", "-y")]
OWN_FILES = ["lock", ".gitignore", "receipts.json", "files.json", "journal.json", "committed.json"]
OWN_FOLDERS = ["tmp", "history", "history/1", "backups", "disabled"]
PLACES = [".agents", ".claude/skills", ".claude/skills/alpha", "skills.lock", ".skillpm"]
PLACES += [f".skillpm/{name}" for name in OWN_FILES + OWN_FOLDERS]
ALPHA = ".agents/skills/alpha"


def receipts(world, by_folder, parked=(), personal=()):
    stored = {"version": 1, "checkout": "1 1", "receipts": by_folder}
    stored |= {"parked": dict(parked), "personal": dict(personal)}
    world.write({".skillpm/receipts.json": json.dumps(stored), ".skillpm/.gitignore": "*\n"})


def receipt_for(pin, signature=""):
    identity = " ".join(pin[key] for key in ("source", "commit", "path", "digest"))
    return [[pin["digest"], pin["executables"], ""], identity, signature]


def test_no_link_or_misfit_leads_out_of_the_project(stage, canary, attempt):
    for place in PLACES:
        is_file = "." in place.rpartition("/")[2][1:] or place.endswith(("lock", "gitignore"))
        link = Link(canary / "secret.txt" if is_file else canary)
        misfit = {f"{place}/x": "x"} if is_file else {place: "x"}
        for files in ({place: link}, {place: Link(canary / "absent")}, {place: Link(place)}, misfit):
            stage.new_project({name: text for name, text in stage.cloned.items() if name != place} | files)
            for command in COMMANDS:
                assert "canary secret" not in attempt(*command).text


@pytest.mark.parametrize("name", ["journal.json", "committed.json"])
def test_a_journal_that_came_with_the_checkout_is_not_obeyed(stage, canary, name):
    project = stage.new_project(stage.cloned)
    moves = [[str(canary / "new"), "", str(canary / "secret.txt"), str(canary / "kept"), "", False]]
    journal = {"checkout": "1 1", "root": str(project), "moves": moves, "areas": [str(canary)], "created": []}
    stage.world.write({f".skillpm/{name}": json.dumps(journal)})
    assert "Set aside the journal" in stage.world.run("install").err
    stage.world.run("verify")


def test_forged_receipts_delete_nothing_but_skills(stage, canary):
    world = stage.world
    stage.new_project(stage.cloned | {"src/main.py": "print()\n", "src/.venv/mine": "x"})
    source = [[read_folder(world.project / "src").digest, [], ""], "", ""]
    outside = {"alpha": [[read_folder(canary / "alpha").digest, [], ""], "", ""]}
    receipts(world, {".": {"src": source}, str(canary): outside, "../canary": outside})
    world.run("install", "--force")
    assert sorted(read_files(world.project / "src")) == [".venv/mine", "main.py"]


def test_a_forged_signature_does_not_pass_other_files_off_as_locked(stage):
    world = stage.world
    stage.new_project(stage.cloned | {"other/SKILL.md": skill_md("alpha"), ALPHA: Link("../../other")})
    receipts(world, {".agents/skills": {"alpha": receipt_for(world.locked["alpha"], "link ../../other")}})
    assert "differ from the lock" in world.run("install", "--locked", code=1).err


def test_a_forged_disabled_copy_does_not_pass_locked(stage):
    world = stage.world
    project = stage.new_project(stage.cloned)
    parked = parked_path(Scope(project), Slot(project / ".agents/skills", "alpha"))
    world.write({parked / "SKILL.md": skill_md("alpha", "Not what was locked.\n")})
    receipts(world, {}, {".agents/skills": {"alpha": receipt_for(world.locked["alpha"])}})
    world.run("install", "--locked", code=1)
    assert not (project / ALPHA).exists()


def test_a_skills_folder_inside_a_skill_that_becomes_a_link(stage, canary, attempt):
    manifest = (
        f'[skills.alpha]\nsource = {json.dumps(str(canary / "alpha"))}\neditable = true\nagents = ["./x"]\n'
        '[skills.beta]\nsource = "acme/tools"\nagents = ["./x/alpha"]\n'
    )
    stage.new_project({"skills.toml": manifest, "x/alpha/file": "x"})
    assert "lies inside the skill" in attempt("install", "--force").err


def test_a_manifest_cannot_aim_at_gits_folder_or_the_state(stage, attempt):
    for folder in ("./.git/hooks", "./.GIT", "./.skillpm/tmp", "./a/../.git", "./link"):
        manifest = f'agents = ["{folder}"]\n[skills.alpha]\nsource = "acme/tools"\n'
        project = stage.new_project({"skills.toml": manifest, "link": Link(".git")})
        assert attempt("install").code == 2
        assert os.listdir(project / ".git") == [] and not (project / "skills.lock").exists()


def test_a_copy_of_a_project_keeps_working_and_leaves_the_original_alone(stage):
    world = stage.world
    original = stage.new_project(stage.cloned)
    world.run("install")
    before = read_files(original, skip=())
    world.project = shutil.copytree(original, world.root / "copy")
    world.write(stage.pulled)
    world.run("install")
    world.run("verify")
    assert sorted(os.listdir(world.project / ".agents/skills")) == ["alpha", "gamma"]
    assert read_files(original, skip=()) == before


@pytest.mark.parametrize(
    "odd", ["./a\0b", "./" + "n" * 300, "./" + "d/" * 3000, "./a\x1b[2J", "./skills.toml/x"]
)
def test_a_path_that_no_disk_can_hold_is_a_plain_error(stage, attempt, odd):
    world, quoted = stage.world, json.dumps(odd)
    entries = [f'source = "acme/tools"\n{field}' for field in (f"agents = [{quoted}]", f"path = {quoted}")]
    for entry in (*entries, f"source = {quoted}"):
        stage.new_project({"skills.toml": f"[skills.alpha]\n{entry}\n"})
        assert attempt("install").code == 2
        attempt("list")
    stage.new_project(stage.cloned)
    receipt = {"alpha": receipt_for(world.locked["alpha"])}
    receipts(world, {odd: receipt}, {odd: receipt}, personal={"": [odd]})
    for command in COMMANDS:
        attempt(*command)


def test_history_that_came_with_the_checkout_puts_no_file_back(stage, canary, attempt):
    world = stage.world
    original = stage.new_project(stage.cloned)
    world.run("install")
    world.run("remove", "alpha", "-y")
    world.project = shutil.copytree(original, world.root / "clone")
    for saved in (world.project / ".skillpm/history").glob("*/[0-9]"):
        (saved / "leak").symlink_to(canary / "secret.txt")
    world.run("rollback", "-y")
    world.run("verify")
    assert sorted(read_files(world.project / ALPHA)) == ["SKILL.md", "scripts/v1.sh"]


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_a_pipe_in_a_skill_is_an_edit_and_is_never_opened(stage):
    world = stage.world
    os.mkfifo(world.project / ALPHA / "pipe")
    assert "added: pipe" in world.run("verify", code=1).out
    world.run("disable", "alpha")
    world.run("enable", "alpha")
    world.run("remove", "alpha", "-y", "--force")
