"""Each kind of source through `skill add`, and back from the lock on another machine."""

import os

import pytest

from tests.support.files import Executable, read_files, skill_md, skills
from tests.support.webhost import WebHost, tar_of, zip_of

PDF = {"SKILL.md": skill_md("pdf"), "run.sh": Executable("echo hello\n")}
AZURE = "https://azure.invalid/org/project/_git/tools"


def restores_the_same(world):
    before = read_files(world.project)
    world.move_to_teammate()
    world.run("install", "--locked")
    return read_files(world.project) == before


@pytest.mark.parametrize(
    ("text", "ref"),
    [
        ("github:acme/tools@pdf", "main"),
        ("acme/tools/skills/pdf#v1", "v1"),
        ("acme/tools@pdf#feature/x", "feature/x"),
        ("acme/tools#feature%2Fx@pdf", "feature/x"),
        ("https://github.com/acme/tools/tree/feature/x/skills/pdf", "feature/x"),
        ("https://github.com/acme/tools/tree/feature/skills/pdf", "feature"),
        ("https://github.com/acme/tools/blob/v1/skills/pdf/SKILL.md?plain=1#L3", "v1"),
        ("gitlab:acme/tools@pdf", "main"),
        ("https://gitlab.invalid/acme/tools/-/tree/feature/x/skills/pdf?ref_type=heads", "feature/x"),
        (f"{AZURE}?path=/skills/pdf&version=GBfeature/x", "feature/x"),
        (f"{AZURE}?path=/skills/pdf/SKILL.md&version=GTv1&_a=preview", "v1"),
    ],
)
def test_a_git_spelling_gives_its_skill_at_its_ref(world, text, ref):
    repo = world.repo("acme/tools", skills("pdf", "docx"), tag="feature")
    repo.commit({"skills/pdf/a.md": "1"}, tag="v1")
    repo.git("branch", "feature/x", repo.commit({"skills/pdf/a.md": "2"}))
    repo.commit({"skills/pdf/a.md": "3"})
    for forge in ("https://gitlab.com/", "https://gitlab.invalid/"):
        world.configure_git(f"url.{world.github.as_uri()}/.insteadOf", forge)
    world.configure_git(f"url.{repo.url}.insteadOf", AZURE)
    world.run("add", text, "--yes")
    pins = [(name, pin["ref"], pin["commit"]) for name, pin in world.locked.items()]
    assert pins == [("pdf", ref, repo.git("rev-parse", ref))]
    assert restores_the_same(world)


def test_a_word_after_the_at_sign_that_is_both_ref_and_skill_shows_both_spellings(world):
    world.repo("acme/tools", skills("pdf"), tag="pdf")
    error = world.refuses("add", "acme/tools@pdf", "--yes")
    assert "acme/tools#pdf" in error and "--skill pdf" in error


def publish(site, kind, files):
    """The URL at which the site now offers the files."""
    if kind == "index 0.2":
        site.publish({"pdf": files})
    elif kind == "index 0.1":
        site.publish_files({"pdf": files})
    else:
        nested = {f"tools-main/skills/pdf/{path}": content for path, content in files.items()}
        packed = {"pdf.zip": zip_of(nested), "pdf.tgz": tar_of(files), "SKILL.md": files["SKILL.md"]}
        site.pages[f"/{kind}"] = packed[kind]
        return f"{site.url}/{kind}"
    return site.url


@pytest.mark.parametrize("kind", ["index 0.2", "index 0.1", "pdf.zip", "pdf.tgz", "SKILL.md"])
def test_a_download_is_pinned_by_digest(world, kind):
    authority = world.root / "authority.pem"
    with WebHost(authority=authority) as site:
        url = publish(site, kind, PDF)
        assert "certificate" in world.refuses("add", url, "--yes")
        world.monkeypatch.setenv("SSL_CERT_FILE", str(authority))
        world.run("add", url, "--yes")
        assert "commit" not in world.locked["pdf"]
        assert set(world.installed("pdf")) == ({"SKILL.md"} if kind == "SKILL.md" else set(PDF))
        assert restores_the_same(world)
        if kind not in ("SKILL.md", "index 0.1"):
            assert os.access(world.project / ".agents/skills/pdf/run.sh", os.X_OK)

        newer = skill_md("pdf", "Newer.\n")
        publish(site, kind, PDF | {"SKILL.md": newer})
        world.move_to_teammate("late")
        error = world.refuses("install", code=1)
        assert "digest" in error and site.address in error
        world.run("update", "--yes")
        assert world.installed("pdf")["SKILL.md"] == newer.encode()


def test_two_skills_of_one_index_can_be_named_one_by_one(world):
    with WebHost() as site:
        site.publish({name: skill_md(name) for name in ("pdf", "docx", "xlsx")})
        world.run("add", *(f"{site.url}/.well-known/agent-skills/{n}" for n in ("pdf", "docx")), "--yes")
        assert list(world.locked) == ["docx", "pdf"]
        assert restores_the_same(world)
    assert not any("xlsx" in path for path in site.paths)
