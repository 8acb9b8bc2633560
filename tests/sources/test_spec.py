import os
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.errors import SkillpmError
from skillpm.sources.spec import Origin, Source, is_ref, parse_source
from skillpm.sources.spellings import is_bare_name

pytestmark = pytest.mark.usefixtures("world")

SHA = "0123456789abcdef0123456789abcdef01234567"
AZURE = "https://dev.azure.com/org/My%20Project/_git/r"


def github(**parts):
    return Source(Origin.GIT, "https://github.com/o/r", "o/r", **parts)


def git(url, **parts):
    return Source(Origin.GIT, url, url, **parts)


def web(url, **parts):
    return Source(Origin.WEB, url, url, **parts)


SPELLINGS = {
    "o/r": github(),
    "o/r/": github(),
    "o/r.git": github(),
    "github:o/r": github(),
    "github:o/r@x": github(at="x"),
    ' "o/r"\r\n': github(),
    "\ufeff“o/r”": github(),
    "o/r/skills/pdf/": github(path="skills/pdf"),
    "o/r/skills/pdf/SKILL.md": github(path="skills/pdf"),
    "o/r/packages/@scope/x@v1": github(path="packages/@scope/x", at="v1"),
    "o/r@x": github(at="x"),
    "o/r@Best Practices": github(at="Best Practices"),
    "o/r@react:components": github(at="react:components"),
    "o/r@feature/x": github(at="feature/x"),
    "o/r@>=1.2,<2": github(at=">=1.2,<2"),
    "o/r@pdf@1.2.0": github(at="pdf@1.2.0"),
    "o/r#feature%2Fx": github(ref="feature/x"),
    "o/r@x#v1": github(ref="v1", skill="x"),
    "o/r#v1@x": github(ref="v1", skill="x"),
    "o/r#pdf@1.2.0": github(ref="pdf@1.2.0"),
    "o/r/skills/x#^1.2": github(path="skills/x", at="^1.2"),
    "github.com/o/r": github(),
    "HTTP://WWW.GitHub.com/o/r.git/": github(),
    "https://someone@github.com:443/o/r": github(),
    "git+https://github.com/o/r.git": github(),
    "https://github.com/o/r#v1@x": github(ref="v1", skill="x"),
    "https://github.com/o/r@x": github(at="x"),
    "https://github.com/o/r#readme": github(),
    "https://github.com/o/r?tab=readme-ov-file#install": github(),
    "https://github.com/o/r/src/x": github(path="src/x"),
    "https://github.com/o/r/tree/main": github(ref_and_path="main"),
    "https://github.com/o/r/tree/feature/x/my%20skill/": github(ref_and_path="feature/x/my skill"),
    "https://github.com/o/r/tree/pdf@1.2.0/pdf": github(ref_and_path="pdf@1.2.0/pdf"),
    "https://github.com/o/r/blob/main/pdf/SKILL.md?plain=1#L3": github(ref_and_path="main/pdf"),
    "https://github.com/o/r/blob/main/SKILL.md": github(ref_and_path="main"),
    f"https://github.com/o/r/commit/{SHA}": github(ref=SHA),
    "https://github.com/o/r/releases/tag/v1": github(ref="v1"),
    "https://ghe.invalid/o/r/tree/main/x": git("https://ghe.invalid/o/r.git", ref_and_path="main/x"),
    "gitlab:g/sub/r#v1": git("https://gitlab.com/g/sub/r", ref="v1"),
    "gitlab:g/r@x": git("https://gitlab.com/g/r", at="x"),
    "https://gitlab.com/g/sub/r.git": git("https://gitlab.com/g/sub/r"),
    "https://gitlab.com/g/r/-/tree/v1/x?ref_type=tags": git("https://gitlab.com/g/r", ref_and_path="v1/x"),
    "http://lab.invalid:8080/g/s/r/-/blob/v1/x/SKILL.md": git(
        "http://lab.invalid:8080/g/s/r.git", ref_and_path="v1/x"
    ),
    "https://codeberg.org/o/r/src/branch/main/x": git("https://codeberg.org/o/r", ref_and_path="main/x"),
    "https://bitbucket.org/o/r/src/main/x/": git("https://bitbucket.org/o/r", ref_and_path="main/x"),
    f"{AZURE}?path=/skills/x/SKILL.md&version=GBfeature%2Fx": git(AZURE, ref="feature/x", path="skills/x"),
    f"{AZURE}?version=GTv1&_a=contents": git(AZURE, ref="v1"),
    f"{AZURE}#v1@x": git(AZURE, ref="v1", skill="x"),
    "https://org@dev.azure.com/org/My Project/_git/r": git(AZURE),
    "git@github.com:o/r.git": git("git@github.com:o/r.git"),
    "git@host.invalid:r.git#v1": git("git@host.invalid:r.git", ref="v1"),
    "git@host.invalid:o/r.git@v1": git("git@host.invalid:o/r.git", at="v1"),
    "work:o/r": git("work:o/r"),
    "ssh://git@host.invalid:2222/o/r.git": git("ssh://git@host.invalid:2222/o/r.git"),
    "git+ssh://git@[::1]/r": git("ssh://git@[::1]/r"),
    "git://host.invalid/r": git("git://host.invalid/r"),
    "https://host.invalid/a/b/r.git#v1": git("https://host.invalid/a/b/r.git", ref="v1"),
    "git+https://host.invalid/r": git("git+https://host.invalid/r"),
    "file:///srv/r@^1.2": git("file:///srv/r", at="^1.2"),
    "file:///srv/r@v1.2.0": git("file:///srv/r", at="v1.2.0"),
    "file:///srv/job@2": git("file:///srv/job@2"),
    "git@host.invalid:o/r@>=1,<2": git("git@host.invalid:o/r", at=">=1,<2"),
    "ssh://git@192.0.2.1/r@~1.2": git("ssh://git@192.0.2.1/r", at="~1.2"),
    "git+https://host.invalid/r@^1": git("git+https://host.invalid/r", at="^1"),
    "file:///srv/me@work/r#v1": git("file:///srv/me@work/r", ref="v1"),
    "https://docs.invalid": web("https://docs.invalid"),
    "docs.invalid/product": web("https://docs.invalid/product"),
    "https://host.invalid/o/r#v1": web("https://host.invalid/o/r", ref="v1"),
    "https://host.invalid/x/SKILL.md#usage": web("https://host.invalid/x/SKILL.md"),
}
DOWNLOADS = [
    "https://raw.githubusercontent.com/o/r/main/x/SKILL.md",
    "https://codeload.github.com/o/r/tar.gz/main",
    "https://github.com/o/r/raw/main/x/SKILL.md",
    "https://github.com/o/r/archive/refs/tags/v1.zip",
    "https://github.com/o/r/releases/download/v1/x.tar.gz",
    "https://github.com/o/r/releases/latest/download/x.zip",
    "https://gitlab.com/g/s/r/-/raw/main/SKILL.md?inline=false",
    "https://gitlab.com/g/r/-/archive/main/r-main.tar.gz",
    "https://lab.invalid/g/r/-/archive/main/r-main.zip",
]
SPELLINGS.update({url: web(url) for url in DOWNLOADS})


def assert_stable(source):
    for host in ("", "other.invalid"):
        with mock.patch.dict(os.environ, GH_HOST=host):
            for spelling in (source.text, source.url):
                assert parse_source(spelling, stored=True) == Source(source.origin, source.url, source.text)


@pytest.mark.parametrize("text", SPELLINGS)
def test_spelling(text):
    assert parse_source(text) == SPELLINGS[text]
    assert_stable(SPELLINGS[text])


@pytest.mark.parametrize(
    "path",
    [".", "..", "./a b", "../x#1", "/srv/x@y", ".agents/skills/x", r".\x", r"C:\x", "c:/x", r"\\srv\x"],
)
def test_folder(path):
    assert parse_source(f"'{path}' ") == Source(Origin.FOLDER, path, path)


def test_home_is_expanded_in_the_path_but_not_in_the_text(world):
    assert parse_source("~/x") == Source(Origin.FOLDER, f"{world.home}/x", "~/x")


@pytest.mark.parametrize("text", ["o/r", "github:o/r", "https://ghe.invalid/o/r"])
def test_gh_host_is_spelled_out_for_teammates(monkeypatch, text):
    monkeypatch.setenv("GH_HOST", "GHE.invalid")
    assert parse_source(text) == git("https://ghe.invalid/o/r.git")
    assert_stable(parse_source(text))
    assert parse_source("o/r", stored=True) == parse_source("https://github.com/o/r") == github()


def test_a_bad_gh_host_is_named(monkeypatch):
    monkeypatch.setenv("GH_HOST", "ghe.invalid/path")
    with pytest.raises(SkillpmError, match="GH_HOST"):
        parse_source("o/r")


def test_keys():
    same = ["o/r", "O/R.git", "git@github.com:o/R.git", "ssh://git@github.com/o/r/", "git://github.com/o/r"]
    assert {parse_source(text).key for text in same} == {"https://github.com/o/r"}
    assert parse_source("https://h.invalid/r.git/").key == parse_source("git+https://h.invalid/r").key
    different = ["o/r", "gitlab:o/r", "https://h.invalid/r.git", "https://h.invalid/R.git", "./r"]
    different += [
        "https://github.com.invalid/o/r.git",
        "file://github.com/o/r",
        "https://h.invalid/a@github.com/o/r",
    ]
    assert len({parse_source(text).key for text in different}) == len(different)


def test_a_web_address_taken_as_git_stays_git():
    source = parse_source("https://host.invalid/r").as_git()
    assert source.remote == "https://host.invalid/r"
    assert_stable(source)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not a repository"),
        ("pdf", "not a repository"),
        ("--upload-pack=x/y", "not a repository"),
        ("-oProxyCommand=x:y/z", "not a repository"),
        ("git@-host.invalid:r", "not a repository"),
        ("git@host.invalid:-r", "not a repository"),
        ("ssh://-host.invalid/r", "no valid host"),
        ("ssh://%2dhost.invalid/r", "no valid host"),
        ("https:///r", "no valid host"),
        ("https:/host.invalid/r", "not a URL"),
        ("ext::inert", "remote helper"),
        ("hg::https://host.invalid/r", "remote helper"),
        ("ftp://host.invalid/r", "protocol"),
        ("o/r\nx", "control character"),
        ("https://host.invalid/r%0a.git", "control character"),
        ("o/r#--force", "ref"),
        ("o/r#a:b", "ref"),
        ("o/r#a%0Ab", "ref"),
        ("o/r@-x", "ref"),
        ("o/r@", "empty"),
        ("https://github.com/o/r/tree/-x/y", "ref"),
        ("o/..", "does not name a repository"),
        ("o/r/../x", "leaves"),
        ("https://github.com/o/r/tree/main/%2e%2e/x", "leaves"),
        (f"{AZURE}?path=/a/../../x", "leaves"),
        ("https://github.com/o", "no repository"),
        ("https://github.com/o/r/pull/1", "not a page of the repository's files"),
        ("notion", "Notion"),
        ("https://www.notion.so/team/Page-0123", "Notion"),
        ("o/" + "r" * 5000, "longer than"),
    ],
    ids=lambda value: value[:40],
)
def test_refused(text, reason):
    with pytest.raises(SkillpmError, match=reason) as caught:
        parse_source(text)
    assert caught.value.hint


@pytest.mark.parametrize(
    "text",
    [
        "https://me:hunter2@host.invalid/r.git",
        "git+https://:hunter2@host.invalid/r",
        "https://me:hunter2/x@host.invalid/r.git",
        "https://me:hunter2#x@host.invalid/r.git",
        "https://me:hunter2@host.invalid/r\n.git",
        "https://ghp_hunter2@github.com/o/r",
        "ssh://me:hunter2@host.invalid/r",
        "me:hunter2@host.invalid/r",
        "https://raw.githubusercontent.com/o/r/main/SKILL.md?token=hunter2",
        "https://host.invalid/x.zip?a=1&X-Amz-Signature=hunter2",
    ],
)
def test_a_secret_is_refused_and_not_repeated(text):
    with pytest.raises(SkillpmError) as caught:
        parse_source(text)
    assert "hunter2" not in caught.value.message + caught.value.hint


def test_bare_names():
    assert all(map(is_bare_name, ["pdf", " next.js ", "Best Practices", "写作"]))
    assert not any(map(is_bare_name, ["", ".", "~", "o/r", "a:b", r"a\b", "-x", "notion"]))


STARTS = ["", "o/r", "https://", "https://github.com/", "https://github.com/o/r", "https://gitlab.com/g/r"]
STARTS += [
    "https://h.invalid/",
    "git@h.invalid:",
    "ssh://h.invalid/",
    "file://",
    "git+https://h.invalid/",
    "gitlab:",
]
PIECES = [
    *"/@#:?-. %\\'[é\n",
    "/",
    "..",
    "o",
    "r",
    ".git",
    "/tree/",
    "/-/",
    "/_git/",
    "%2e",
    "%0a",
    "SKILL.md",
]


@settings(max_examples=1500)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES), max_size=7))
def test_any_text_is_refused_clearly_or_parses_to_something_safe_and_stable(start, pieces):
    try:
        source = parse_source(start + "".join(pieces))
    except SkillpmError:
        return
    assert not source.remote.startswith("-")
    assert source.ref is None or is_ref(source.ref)
    assert ".." not in f"{source.path}/{source.ref_and_path}".split("/")
    assert_stable(source)


@pytest.mark.parametrize("start", ["", "https://github.com/"])
@pytest.mark.parametrize("name", ["Acme/Tools", "a_b/c-d", "a/b.git", "a/-b", "a/b/c", "a/b#main", "a/tree"])
def test_the_short_cut_for_stored_text_changes_nothing(start, name):
    assert parse_source(start + name, stored=True) == parse_source(start + name)
