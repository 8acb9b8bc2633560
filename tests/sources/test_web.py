import pytest

from skillpm.errors import CheckFailed, SkillpmError
from skillpm.reporter import Reporter
from skillpm.skill.discovery import discover, select
from skillpm.sources import http, web
from skillpm.sources.spec import parse_source
from skillpm.sources.web import NotAWebSource, open_web
from tests.support.files import Executable, Link, skill_md, skills, tree_of
from tests.support.webhost import Page, WebHost, redirect, tar_of, zip_of

PDF = {"SKILL.md": skill_md("pdf"), "scripts/run me.sh": Executable("echo hi\n")}
INDEX = "/.well-known/agent-skills/index.json"
FRONT_PAGE = "<!DOCTYPE html><title>Welcome</title>"


class Warnings(list, Reporter):
    warn = list.append


@pytest.fixture
def site(world, monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)
    with WebHost() as host:
        yield host


@pytest.fixture
def warnings():
    return Warnings()


@pytest.fixture
def opened(site, tmp_path, warnings):
    return lambda path="": open_web(parse_source(site.url + path), tmp_path, warnings)


def names(listing):
    return [skill.name for skill in discover(listing, with_files=True).skills]


@pytest.mark.parametrize("under", ["", "/docs"])
def test_an_index_with_digests(site, opened, under):
    site.publish(
        {"pdf": PDF, "zipped": zip_of(skills("zipped", under=".")), "notes": skill_md("notes")}, under
    )
    listing = opened(under + "/")
    assert names(listing) == ["notes", "pdf", "zipped"]
    assert listing.tree("pdf").hashes == tree_of(PDF).hashes
    assert listing.tree("pdf").executables == ("scripts/run me.sh",)
    assert len(site.paths) == len(set(site.paths)) == 4


def test_an_index_of_files(site, opened):
    site.otherwise = FRONT_PAGE
    site.publish_files({"pdf": PDF, "notes": {"skill.md": skill_md("notes"), "a#1?.md": "text"}})
    listing = opened()
    assert names(listing) == ["notes", "pdf"]
    assert not any("scripts" in path for path in site.paths)
    assert listing.tree("pdf").hashes == tree_of(PDF).hashes
    assert listing.tree("notes")["a#1?.md"].read() == b"text"


@pytest.mark.parametrize("publish", [WebHost.publish, WebHost.publish_files])
def test_only_the_skill_asked_for_is_downloaded(site, opened, publish):
    publish(site, {"pdf": PDF, "other": {"SKILL.md": skill_md("other")}})
    listing = opened()
    [skill] = select(listing, "", ["PDF"])
    assert listing.tree(skill.path).hashes == tree_of(PDF).hashes
    assert not any("other" in path for path in site.paths)


@pytest.mark.parametrize(
    ("path", "offered"), [("", 2), ("/index.json", 2), ("/pdf", 1), ("/pdf/", 1), ("/pdf/SKILL.md", 1)]
)
def test_a_url_inside_the_index(site, opened, path, offered):
    site.publish_files({"pdf": PDF, "other": {"SKILL.md": skill_md("other")}})
    listing = opened(f"/.well-known/skills{path}")
    assert len(names(listing)) == offered
    assert listing.tree("pdf").hashes == tree_of(PDF).hashes


def test_urls_are_relative_to_where_the_index_was_found_and_may_name_another_host(site, opened):
    with WebHost() as moved:
        index = moved.publish({"pdf": PDF, "notes": skill_md("notes")}, "/new")
        site.pages = {INDEX: redirect(f"{moved.url}/new{INDEX}"), "/notes": skill_md("notes")}
        index["skills"][1]["url"] = f"{site.url}/notes"
        assert names(opened()) == ["notes", "pdf"]
    assert "/notes" in site.paths


@pytest.mark.parametrize(("content", "file"), [(PDF, "pdf.tgz"), (skill_md("pdf"), "pdf/SKILL.md")])
def test_a_wrong_digest_is_a_failed_check(site, opened, content, file):
    site.publish({"pdf": content})
    site.pages[f"/.well-known/agent-skills/{file}"] += b"\0"
    with pytest.raises(CheckFailed, match=f"{file} does not match the digest"):
        opened().tree("pdf")


@pytest.mark.parametrize(
    "change",
    [{"type": "future"}, {"digest": None}, {"digest": "md5:0"}, {"name": "../x"}, {"url": 1}, {"url": "//["}],
)
def test_a_bad_entry_is_passed_over_aloud(site, opened, warnings, change):
    site.publish({"bad": skill_md("bad"), "pdf": PDF})["skills"][0].update(change)
    assert names(opened()) == ["pdf"]
    assert len(warnings) == 1 and "passed over" in warnings[0]


@pytest.mark.parametrize("files", [["SKILL.md", "../../x"], ["SKILL.md", "/x"], ["README.md"], "SKILL.md"])
def test_a_bad_list_of_files_is_passed_over_aloud(site, opened, warnings, files):
    site.publish_files({"pdf": PDF})["skills"][0]["files"] = files
    assert names(opened()) == []
    assert "pdf" in warnings[0]


def test_an_index_cannot_name_a_local_file(site, opened, tmp_path):
    (tmp_path / "SKILL.md").write_text(skill_md("pdf"))
    site.publish({"pdf": skill_md("pdf")})["skills"][0]["url"] = (tmp_path / "SKILL.md").as_uri()
    with pytest.raises(SkillpmError, match="not an http or https URL"):
        names(opened())


@pytest.mark.parametrize(
    ("files", "reason"),
    [({**PDF, "x": Link("../notes/SKILL.md")}, "a link that leaves it"), ({"README.md": ""}, "no SKILL.md")],
)
def test_a_published_archive_must_be_one_whole_skill(site, opened, files, reason):
    site.publish({"pdf": files, "notes": skill_md("notes")})
    with pytest.raises(SkillpmError, match=reason):
        opened().tree("pdf")


def test_a_missing_file_fails_the_skill(site, opened):
    site.publish_files({"pdf": PDF})
    del site.pages["/.well-known/skills/pdf/scripts/run me.sh"]
    with pytest.raises(SkillpmError, match=r"me\.sh answered 404"):
        opened().tree("pdf")


def test_a_site_cannot_fill_the_disk_with_many_files(site, opened, monkeypatch):
    monkeypatch.setattr(web, "MAX_SITE_BYTES", 1000)
    site.publish_files({"pdf": {**PDF, **{str(number): "x" * 500 for number in range(200)}}})
    with pytest.raises(SkillpmError, match="past the limit"):
        opened().tree("pdf")
    assert len(site.requests) < 50


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ('{"$schema": "https://schemas.invalid/0.3.0", "skills": []}', "unknown version"),
        ('{"skills": [', "not valid JSON"),
        ('{"skills": {}}', "must be a list"),
        (Page(status=503), "503"),
    ],
)
def test_a_broken_index_does_not_fall_back_to_one_without_digests(site, opened, page, reason):
    site.publish_files({"pdf": PDF})
    site.pages[INDEX] = page
    with pytest.raises(SkillpmError, match=reason):
        opened()


@pytest.mark.parametrize(("path", "requests"), [("/pdf.zip", 1), ("/pdf.tar.gz?v=2", 1), ("/get", 3)])
@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_an_archive_is_told_by_its_content(site, opened, path, requests, pack):
    site.pages[path.partition("?")[0]] = pack({f"r-main/{p}": text for p, text in skills("a", "b").items()})
    assert [skill.path for skill in discover(opened(path)).skills] == ["skills/a", "skills/b"]
    assert len(site.requests) == requests


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/x/SKILL.md", skill_md("pdf")),
        ("/raw", "\ufeff" + skill_md("pdf")),
        ("/pdf/SKILL.md", "No frontmatter"),
    ],
)
def test_a_bare_definition(site, opened, warnings, path, text):
    site.pages[path] = text
    listing = opened(path)
    assert names(listing) == ["pdf"]
    assert listing.tree("")["SKILL.md"].read() == text.encode()
    assert not warnings


def test_a_bare_definition_that_needs_other_files_says_so(site, opened, warnings):
    site.pages["/SKILL.md"] = skill_md("pdf", "Run `scripts/fill.py`.")
    opened("/SKILL.md")
    assert "refers to scripts/fill.py" in warnings[0]


@pytest.mark.parametrize("page", [Page(status=404), Page(status=401), FRONT_PAGE, '{"error": "no"}'])
def test_anything_else_may_be_git_unless_it_names_a_file(site, opened, page):
    site.otherwise = page
    with pytest.raises(NotAWebSource):
        opened("/o/r")
    with pytest.raises(SkillpmError) as caught:
        opened("/o/r.zip")
    assert not isinstance(caught.value, NotAWebSource)


@pytest.mark.parametrize("page", [FRONT_PAGE, "", '{"message": "Sign in"}'])
def test_a_login_page_is_not_taken_for_a_skill(site, opened, page):
    site.otherwise = page
    with pytest.raises(SkillpmError, match="neither an archive nor"):
        opened("/pdf/SKILL.md")
