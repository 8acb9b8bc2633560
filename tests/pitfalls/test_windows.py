"""Windows's rules, as far as any system can check them."""

import os

import pytest

from skillpm.errors import SkillpmError
from skillpm.project.targets import is_outside
from skillpm.skill.paths import check_paths, path_problem
from tests.support.files import skill_md, skills

FORBIDDEN = ["a:b.svg", "NUL", "docs/con.txt", "what?.md", "dot.", "space /a.md"]


def commit_unwritable(repo, paths):
    """Through the index, because not every file system could hold these names."""
    blob = repo.git("hash-object", "-w", "--stdin", stdin=b"Text.\n")
    for path in paths:
        repo.git("-c", "core.protectNTFS=false", "update-index", "--add", "--cacheinfo", "100644", blob, path)
    repo.git("commit", "-q", "-m", "Add names")


def test_autocrlf_and_attributes_change_neither_bytes_nor_lock(world):
    world.repo("acme/tools", skills("pdf") | {".gitattributes": "*.md text eol=crlf\n"})
    locks = set()
    for setting in ("true", "false"):
        world.configure_git("core.autocrlf", setting)
        world.new_home(f"home-{setting}")
        world.new_project(setting)
        world.run("add", "acme/tools", "--yes")
        assert world.installed("pdf") == {"SKILL.md": skill_md("pdf").encode()}
        locks.add((world.project / "skills.lock").read_bytes())
    assert len(locks) == 1


def test_a_committed_skill_verifies_after_git_converts_every_line_end(world):
    world.repo("acme/tools", skills("pdf"))
    world.run("add", "acme/tools", "--yes")
    paths = ("skills.toml", "skills.lock", ".agents/skills/pdf/SKILL.md")
    world.new_project("clone", {p: (world.project / p).read_bytes().replace(b"\n", b"\r\n") for p in paths})
    world.run("verify")
    world.run("install", "--locked")


def test_a_forbidden_name_outside_the_skill_is_harmless(world):
    commit_unwritable(world.repo("acme/tools", skills("pdf")), [*FORBIDDEN, "A.md", "a.md", "back\\slash"])
    world.run("add", "acme/tools", "--yes")
    assert list(world.installed("pdf")) == ["SKILL.md"]


@pytest.mark.parametrize("path", FORBIDDEN)
def test_a_forbidden_name_inside_the_skill_is_named_on_windows_alone(path):
    check_paths([path], "pdf", windows=False)
    with pytest.raises(SkillpmError, match="Windows forbids") as raised:
        check_paths([path], "pdf", windows=True)
    assert repr(path) in raised.value.message


def test_names_that_differ_only_in_case_are_refused_everywhere(world):
    commit_unwritable(world.repo("acme/tools", skills("pdf")), ["skills/pdf/A.md", "skills/pdf/a.md"])
    assert "'A.md' and 'a.md'" in world.refuses("add", "acme/tools", "--yes")


@pytest.mark.skipif(os.name == "nt", reason="on Windows the limit itself is met")
def test_no_staging_or_cache_path_is_longer_than_the_installed_one(world):
    room = 259 - len(str(world.project / ".agents/skills/pdf/"))
    deep = "d" * 50 + "/" + "f" * (room - 52)
    repo = world.repo("acme/tools", skills("pdf") | {f"skills/pdf/{deep}": "1"})
    # One write a line, because threads open files too.
    hook = "lambda event, a: event == 'open' and os.write(1, f'opened {a[0]}\\n'.encode())"
    watch = f"import os, sys; sys.addaudithook({hook})"
    for number, command in enumerate([("add", "acme/tools"), ("update",), ("remove", "pdf")]):
        repo.commit({f"skills/pdf/{deep}": str(number)})
        lines = world.run_after(watch, *command, "--yes").out.splitlines()
        opened = [line.partition("opened ")[2] for line in lines]
        assert any(opened) and [path for path in opened if len(path) > 259] == []
        assert command[0] == "remove" or world.installed("pdf")[deep] == str(number).encode()


@pytest.mark.parametrize(
    "folder", ["C:\\skills", "C:/skills", "\\\\server\\share", "..\\skills", "a\\..\\..\\b"]
)
def test_a_manifest_cannot_name_a_windows_folder_outside_the_project(world, folder):
    world.repo("acme/tools", skills("pdf"))
    world.write({"skills.toml": f"agents = ['{folder}']\n[skills.pdf]\nsource = 'acme/tools'\n"})
    assert "skills.toml" in world.refuses("install")


def test_a_destination_given_in_full_is_known_to_be_inside_or_outside(world):
    world.repo("acme/tools", skills("pdf"))
    world.run("add", "acme/tools", "--yes", "--dir", world.project / "in", "--dir", f"{world.project}-out")
    assert world.toml("skills.toml")["agents"] == ["./in"]
    assert (world.root / "project-out/pdf/SKILL.md").is_file()
    assert not is_outside("./in")
    assert path_problem("C:/x", windows=True) and path_problem("a\\..\\x", windows=True)
