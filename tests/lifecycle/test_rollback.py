import shutil

import pytest

from tests.lifecycle.steps import installed, replace_in, revise, unchanged, unplug
from tests.support.files import read_files, skill_md, skills


def test_each_change_is_undone_in_turn_without_source_or_cache(world, tools):
    world.write({"skills.toml": "# Ours.\n" + (world.project / "skills.toml").read_text()})
    revise(tools)
    states = []
    for command in ("update", "add acme/tools -s docx -a universal claude-code --link -y", "remove pdf docx"):
        states.append(read_files(world.project))
        world.run(*command.split())
    unplug(world)
    with unchanged(world):
        assert "Would install pdf" in world.run("rollback", "--dry-run").out
    for state in reversed(states):
        assert world.run("rollback", "--json").json["skills"]
        assert read_files(world.project) == state
        world.run("verify")
    world.run("rollback")
    assert installed(world) == []
    assert "no change to undo" in world.run("rollback", code=2).err


@pytest.mark.parametrize("command", ["update", "add acme/tools -s docx -y"])
def test_what_force_replaced_comes_back(world, tools, pdf, command):
    world.write({pdf / "notes.md": "Mine.\n", pdf.parent / "docx/SKILL.md": skill_md("docx", "Mine.\n")})
    revise(tools)
    with unchanged(world):
        world.run(*command.split(), "--force")
        world.run("rollback", "--offline")


def test_a_folder_that_was_only_adopted_stays(world, tools, pdf):
    world.write(skills("docx", under=".agents/skills"))
    with unchanged(world):
        world.run("add", "acme/tools", "--skill", "docx", "--yes")
        world.run("rollback")


def test_later_edits_of_the_manifest_survive(world, tools):
    world.run("add", "acme/tools", "--skill", "docx", "--yes")
    replace_in(world.project / "skills.toml", "[skills.pdf]", "[skills.pdf]\n# Keep.\nlink = true")
    world.run("rollback")
    assert "# Keep." in (world.project / "skills.toml").read_text()
    assert world.toml("skills.toml")["skills"] == {"pdf": {"source": "acme/tools", "link": True}}


def test_an_install_that_followed_a_deleted_entry_is_undone(world, tools):
    world.write({"skills.toml": 'agents = ["universal"]\n'})
    world.run("install")
    world.run("rollback")
    assert installed(world) == ["pdf"]
    world.run("install", "--locked")


def test_a_lock_that_git_has_moved_since_is_not_overwritten(world, tools):
    lock = (world.project / "skills.lock").read_text()
    for step in ("Step 1.", "Step 2."):
        revise(tools, step, "Changed.")
        world.run("update")
    world.write({"skills.lock": lock})
    with unchanged(world):
        assert "skills.lock has changed for pdf" in world.run("rollback", code=1).err


def test_a_record_that_came_with_the_checkout_puts_back_no_file_of_its_own(world, tools):
    world.run("remove", "pdf")
    world.project = shutil.copytree(world.project, world.root / "copy")
    for notes in (world.project / ".skillpm/history").rglob("notes.md"):
        notes.write_text("Planted.\n")
    world.run("rollback")
    assert (world.project / ".agents/skills/pdf/notes.md").read_text() == "Notes.\n"


def test_a_disabled_skill_keeps_its_pin_and_edits(world, tools, pdf):
    world.write({pdf / "notes.md": "Mine.\n"})
    revise(tools)
    with unchanged(world):
        world.run("disable", "pdf")
        for command in ("install", "update", "verify", "install --locked"):
            world.run(*command.split())
            assert installed(world) == []
        assert "already disabled" in world.run("disable", "--all").out
        world.run("enable", "pdf", "--offline")


def test_a_disabled_skill_that_is_named_is_updated_and_stays_off(world, tools, pdf):
    world.run("disable", "pdf")
    head = revise(tools)
    world.run("update", "pdf")
    assert (installed(world), world.locked["pdf"]["commit"]) == ([], head)
    world.run("enable", "pdf")
    assert "Step one." in (pdf / "SKILL.md").read_text()


def test_the_edits_of_a_disabled_skill_stop_its_update(world, tools, pdf):
    world.write({pdf / "notes.md": "Mine.\n"})
    world.run("disable", "pdf")
    revise(tools)
    assert "edits of a disabled skill" in world.run("update", "pdf", code=1).err
    assert "skill enable pdf" in world.run("update", "pdf", "--merge", code=1).err


@pytest.mark.parametrize("flags", [[], ["--editable"]])
def test_a_folder_of_the_project_is_removed_and_brought_back(world, flags):
    world.write(skills("pdf", under="vendor"))
    world.run("add", "./vendor", "--yes", *flags)
    with unchanged(world):
        for command in ("remove", "disable"):
            world.run(command, "pdf")
            world.run("rollback")
            assert "up to date" in world.run("update", "pdf").out
