import subprocess

import pytest

from skillpm.errors import SkillpmError
from skillpm.project.lock import Pin, lock_text, parse_lock
from tests.support.files import Executable, skill_md, skills


def pin(name, commit="a"):
    source, digest = "https://github.com/acme/tools", "sha256:" + "b" * 64
    return Pin(name, source, ref="main", commit=commit * 40, path=name, digest=digest, executables=("a", "b"))


def merged(folder, base, ours, theirs, *flags):
    for name, pins in (("base", base), ("ours", ours), ("theirs", theirs)):
        (folder / name).write_text(lock_text({each.name: each for each in pins}))
    command = ["git", "merge-file", "-p", *flags, "ours", "base", "theirs"]
    text = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    assert "<<<<<<<" in text
    return text


def test_the_lock_of_an_add(world):
    repo = world.repo("acme/tools", {"skills/pdf/SKILL.md": skill_md("pdf"), "skills/pdf/go": Executable("")})
    world.run("add", "acme/tools", "--yes")
    digest = world.locked["pdf"]["digest"]
    assert (world.project / "skills.lock").read_text().splitlines()[1:] == [
        "version = 1",
        "",
        "[[skill]]",
        'name = "pdf"',
        'source = "https://github.com/acme/tools"',
        'ref = "main"',
        f'commit = "{repo.head}"',
        'path = "skills/pdf"',
        f'digest = "{digest}"',
        'executables = ["go"]',
        "capabilities = []",
    ]


def test_a_lock_cut_inside_an_entry_is_refused():
    text = lock_text({"one": pin("one")})
    for length in range(text.index("[[skill]]") + 1, len(text) - 1):
        with pytest.raises(SkillpmError, match=r"skills\.lock"):
            parse_lock(text[:length], "skills.lock")


def test_a_newer_lock_asks_for_an_upgrade():
    with pytest.raises(SkillpmError) as caught:
        parse_lock("version = 2\nanything = 1\n", "skills.lock")
    assert "Upgrade" in caught.value.hint


@pytest.mark.parametrize("flags", [(), ("--diff3",)])
def test_a_merge_is_repaired_from_both_sides(tmp_path, flags):
    text = merged(tmp_path, [pin("a")], [pin("a"), pin("b")], [pin("a"), pin("c", "c")], *flags)
    assert parse_lock(text, "", repair=True) == {"a": pin("a"), "b": pin("b"), "c": pin("c", "c")}
    with pytest.raises(SkillpmError, match="merge markers"):
        parse_lock(text, "")


def test_a_skill_pinned_differently_on_each_side_is_an_error(tmp_path):
    text = merged(tmp_path, [pin("a")], [pin("a", "b")], [pin("a", "c")])
    with pytest.raises(SkillpmError, match="differently") as caught:
        parse_lock(text, "", repair=True)
    assert caught.value.details[0].startswith("a: ")


def test_install_repairs_a_merge_and_keeps_both_pins(world):
    repo = world.repo("acme/tools", skills("one", "two"))
    locks, pins = [], {}
    for name in ("one", "two"):
        world.new_project(name)
        world.run("add", "acme/tools", "-s", name, "-y")
        locks.append((world.project / "skills.lock").read_text().partition("version = 1\n")[2])
        pins |= world.locked
        repo.commit({"skills/one/new": name, "skills/two/new": name})
    manifest = '[skills.one]\nsource = "acme/tools"\n[skills.two]\nsource = "acme/tools"\n'
    lock = f"version = 1\n<<<<<<< HEAD\n{locks[0]}=======\n{locks[1]}>>>>>>> theirs\n"
    world.new_project("merged", {"skills.toml": manifest, "skills.lock": lock})
    assert "merge markers" in world.run("install", "--locked", code=2).err
    world.run("install")
    assert world.locked == pins
