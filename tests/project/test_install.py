import shutil

import pytest

from tests.support.files import read_files, skill_md, skills, write_files


@pytest.fixture
def tools(world):
    repo = world.repo("acme/tools", skills("one", "two"), tag="v1.0.0")
    repo.commit({"skills/one/notes.md": "new\n"})
    return repo


def edit_manifest(world, old, new):
    path = world.project / "skills.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_manifest_written_by_hand_is_pinned_and_left_as_it_is(world, tools):
    text = (
        '# mine\n[skills.uno]\nsource = "acme/tools"\nskill = "one"\n[skills.two]\nsource = "acme/tools@^1"\n'
    )
    world.write({"skills.toml": text})
    world.run("install", "--locked", code=1)
    world.run("install")
    world.run("install", "--locked")
    assert (world.project / "skills.toml").read_text() == text
    assert (world.locked["uno"]["skill"], world.locked["two"]["ref"]) == ("one", "v1.0.0")


def test_only_what_the_manifest_changed_is_resolved(world, tools):
    world.run("add", "acme/tools#v1.0.0", "--yes")
    two = world.locked["two"]
    edit_manifest(world, 'ref = "v1.0.0"\n', "")
    assert "one is locked at v1.0.0" in world.run("install", "--locked", code=1).err
    world.run("install")
    assert (world.locked["one"]["commit"], world.locked["two"]) == (tools.head, two)


def test_an_entry_taken_out_by_hand_goes_from_lock_and_folders(world, tools):
    world.run("add", "acme/tools", "--yes")
    edit_manifest(world, '[skills.one]\nsource = "acme/tools"\n', "")
    world.run("verify", code=1)
    world.run("install")
    assert (
        set(world.locked) == {path.name for path in (world.project / ".agents/skills").iterdir()} == {"two"}
    )


def test_a_pulled_lock_replaces_clean_folders(world, tools):
    world.run("add", "acme/tools", "-s", "one", "--yes")
    theirs, files = world.project, read_files(world.project)
    world.new_project("behind")
    world.run("add", "acme/tools#v1.0.0", "--yes")
    world.write({name: (theirs / name).read_text() for name in ("skills.toml", "skills.lock")})
    world.run("install", "--locked", "--offline")
    assert read_files(world.project) == files


def test_committed_skills_are_adopted_without_source_or_cache(world, tools):
    world.run("add", "acme/tools", "--yes")
    world.run("add", "acme/tools", "-s", "one", "--as", "uno", "--yes")
    files = {path: data.replace(b"\n", b"\r\n") for path, data in read_files(world.project).items()}
    files.pop(".agents/skills/uno/SKILL.md")
    files[".agents/skills/uno/SKILL.md"] = skill_md("uno").encode()
    shutil.rmtree(tools.path)
    world.new_home("teammate")
    world.new_project("clone", files)
    world.run("install", "--locked")
    world.run("verify")
    assert read_files(world.project) == files


def test_what_use_leaves_behind_is_no_edit(world):
    world.repo("acme/tools", {**skills("one"), "skills/one/node_modules/x/a.js": "1"})
    world.run("add", "acme/tools", "--yes")
    folder = write_files(world.project / ".agents/skills/one", {".DS_Store": "", "node_modules/y/b.js": ""})
    world.run("verify")
    write_files(folder, {"node_modules/x/a.js": "2"})
    assert "changed: node_modules/x/a.js" in world.run("verify", code=1).out


def test_an_edit_is_kept_by_install_and_backed_up_by_force(world, tools):
    world.run("add", "acme/tools", "--yes")
    mine = {"notes.md": "mine\n", "more.md": "too\n"}
    folder = write_files(world.project / ".agents/skills/one", mine)
    assert "added: more.md; changed: notes.md" in world.run("install").err
    assert "modified" in world.run("install", "--locked", code=1).err
    world.run("add", "acme/tools", "-s", "two", "--yes", "--force")
    assert (folder / "notes.md").read_text() == "mine\n"
    backup = world.run("install", "--force", "--json").json["skills"][0]["backups"][0]
    assert read_files(backup) == {
        "SKILL.md": skill_md("one").encode(),
        "notes.md": b"mine\n",
        "more.md": b"too\n",
    }
    world.run("verify")


def test_as_changes_only_the_name_line(world, tools):
    world.run("add", "acme/tools", "-s", "one", "--as", "uno", "--yes")
    assert read_files(world.project / ".agents/skills/uno")["SKILL.md"] == skill_md("uno").encode()
    assert world.locked["uno"]["installed_digest"] != world.locked["uno"]["digest"]


def test_link_shares_one_copy_until_copy_parts_them(world, tools):
    world.run("add", "acme/tools", "-s", "one", "-a", "claude-code", "codex", "--link", "--yes")
    assert read_files(world.project)[".claude/skills/one"] == "../../.agents/skills/one"
    world.run("remove", "one", "-a", "codex")
    assert not (world.project / ".claude/skills/one").is_symlink()
    world.run("add", "acme/tools", "-s", "one", "-a", "codex", "--copy", "--yes")
    assert not (world.project / ".claude/skills/one").is_symlink()
    world.run("verify")


def test_a_folder_of_the_project_is_copied_again_when_it_changes(world):
    world.write(skills("mine", under="src"))
    world.run("add", "./mine", "--yes", cwd=world.project / "src")
    assert (world.locked["mine"]["source"], "digest" in world.locked["mine"]) == ("./src/mine", False)
    world.write({"src/mine/more.md": "x"})
    world.run("verify", code=1)
    world.run("install", "--locked")
    assert (world.project / ".agents/skills/mine/more.md").exists()


def test_a_folder_outside_is_pinned_by_digest(world):
    source = write_files(world.root / "shared", skills("theirs"))
    world.run("add", source, "--yes")
    assert world.locked["theirs"]["source"] == "../shared"
    write_files(source, {"skills/theirs/more.md": "x"})
    shutil.rmtree(world.project / ".agents")
    world.new_home("teammate")
    assert "locked digest" in world.run("install", "--locked", code=1).err


def test_a_source_that_lies_in_an_agents_folder_is_never_deleted(world):
    world.write(skills("mine", under=".claude/skills"))
    world.run("add", "./.claude/skills/mine", "-a", "claude-code", "codex", "--yes")
    world.run("remove", "mine", "--force")
    assert [path for path in read_files(world.project) if "mine" in path] == [".claude/skills/mine/SKILL.md"]


def test_a_project_that_is_itself_a_skill_does_not_grow_into_itself(world):
    world.write({"SKILL.md": skill_md("me")})
    world.run("add", ".", "--yes")
    world.run("install")
    assert set(read_files(world.project / ".agents/skills/me")) == {"SKILL.md"}


def test_editable_links_to_the_source_and_says_what_that_gives_up(world):
    source = write_files(world.root / "draft", {"SKILL.md": skill_md("draft")})
    assert "neither audited nor pinned" in world.run("add", source, "--editable", "--yes").err
    write_files(source, {"more.md": "x"})
    assert (world.project / ".agents/skills/draft/more.md").exists()
    world.run("verify")
    world.run("remove", "draft")
    assert set(read_files(source)) == {"SKILL.md", "more.md"}


def test_a_dry_run_writes_nothing(world, tools):
    assert "Would install one" in world.run("add", "acme/tools", "--yes", "--dry-run").out
    assert read_files(world.project, skip=[".git"]) == {}


def test_install_with_a_source_is_add(world, tools):
    world.run("install", "acme/tools", "-s", "one", "-y")
    assert set(world.locked) == {"one"}


def test_a_failed_source_stops_the_others_and_offers_them(world, tools):
    result = world.run("add", "acme/tools", "acme/gone", "--yes", code=2)
    assert "For the rest: skill add acme/tools --yes" in result.err
    assert read_files(world.project, skip=[".git"]) == {}


def test_list_shows_managed_and_unmanaged_skills(world, tools):
    world.run("add", "acme/tools", "--yes")
    world.write({**skills("mine", under=".claude/skills"), ".agents/skills/two/x": ""})
    listed = {skill["name"]: skill["status"] for skill in world.run("list", "--json").json["skills"]}
    assert listed == {"mine": "unmanaged", "one": "ok", "two": "modified"}
    assert [skill["name"] for skill in world.run("ls", "-a", "claude-code", "--json").json["skills"]] == [
        "mine"
    ]
