import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skillpm.registry import search as search_module
from skillpm.registry.database import Database
from skillpm.registry.search import Filters, search
from skillpm.reporter import Reporter
from tests.registry.indexes import add_index, advisory, entry, names
from tests.support.webhost import Page, WebHost

ENTRIES = [
    entry("pdf", "Fills forms and merges documents.", capabilities=("run:python",)),
    entry(
        "invoices", "Reads a PDF invoice.", "Other/tools", verdict="warn", capabilities=("network:x.invalid",)
    ),
    entry("pdf-pages", "Splits pages.", verdict="block", capabilities=("network:x.invalid", "run:sh")),
    entry("playwright", "Automates browsers for testing."),
    entry("kubernetes-manifests", "Deploys to clusters. Do not use for spreadsheets."),
    entry("frontend-design", "Styles pages in Next.js."),
    entry("csharp-async", "Tasks in C#."),
    entry("minimal", "Cuts over-engineering from a résumé."),
    entry("engineering", "Builds bridges.", body="# Concrete\nPour concrete.\n```\nsecret secret\n```\n"),
    entry("公众号排版", "把文章排版后发到微信公众号，支持猫图。"),
    entry("code-review", "Looks over a change."),
    entry("typo-list", "Corrects kubernetis and other slips."),
]


@pytest.fixture(autouse=True)
def filled(bundle):
    bundle(ENTRIES)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("PDF", "pdf"),
        ("ＰＤＦ", "pdf"),
        ("how do I fill in a form?", "pdf"),
        ("pdf invoice", "invoices"),
        ("browser automation", "playwright"),
        ("tests", "playwright"),
        ("playwrigth", "playwright"),
        ("playwrite", "playwright"),
        ("laywright", "playwright"),
        ("kube", "kubernetes-manifests"),
        ("k8s", "kubernetes-manifests"),
        ("front end", "frontend-design"),
        ("frontenddesign", "frontend-design"),
        ("next.js", "frontend-design"),
        ("c#", "csharp-async"),
        ("resume", "minimal"),
        ("overengineering", "minimal"),
        ("concrete", "engineering"),
        ("微信公众号的排版", "公众号排版"),
        ("猫", "公众号排版"),
        ("代码审查", "code-review"),
        ("合并pdf", "pdf"),
        ('pdf" OR NEAR(', "pdf"),
    ],
)
def test_the_best_result(world, query, best):
    assert names(world, query)[0] == best


@pytest.mark.parametrize("query", ["zebra", "spreadsheets", "secret", "*", "the"])
def test_nothing_is_found_by_disclaimers_code_or_noise(world, query):
    result = world.run("search", query)
    assert (result.out, "No skill matches" in result.err) == ("", True)


def test_a_typo_that_some_skill_also_has_still_finds_the_name(world):
    assert "kubernetes-manifests" in names(world, "kubernetis")


def test_a_correction_is_announced(world):
    assert "searching for 'playwright'" in world.run("find", "playwrigth").err


def test_a_result_shows_source_verdict_and_command(world):
    lines = world.run("search", "invoices", "-n", 1).out.splitlines()
    assert lines[0] == "1. invoices  Other/tools  warn"
    assert lines[-1].strip() == "skill add Other/tools --skill invoices"


def test_with_another_github_host_the_command_names_the_real_one(world, monkeypatch):
    monkeypatch.setenv("GH_HOST", "github.corp.invalid")
    assert "skill add https://github.com/acme/skills --skill pdf\n" in world.run("search", "pdf").out


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--owner OTHER", {"invoices"}),
        ("--verdict pass --verdict warn", {"pdf", "invoices"}),
        ("--capability network", {"invoices", "pdf-pages"}),
        ("--capability network --capability run", {"pdf-pages"}),
        ("--without network", {"pdf"}),
        ("--owner acme --verdict warn", set()),
    ],
)
def test_filters(world, flags, expected):
    assert set(names(world, "pdf", *flags.split())) == expected


def test_filters_alone_list_what_passes(world):
    assert names(world, "--capability", "run") == ["pdf", "pdf-pages"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "nothing to search for"),
        (["x", "--without", "netwrok"], "not one of"),
        (["x", "--index", "tema"], "no index called"),
        (["x" * 2000], "longer than"),
        (["x", "--remote", "--offline"], "needs the network"),
    ],
)
def test_bad_usage(world, skills_sh, arguments, problem):
    assert problem in world.run("search", *arguments, code=2).err


def test_indexes_are_ranked_together_and_the_users_own_wins_a_tie(world):
    add_index(world, [ENTRIES[0]._replace(verdict="warn"), entry("scans", "Mentions PDF.", "corp/skills")])
    results = world.run("search", "pdf", "--json").json["skills"]
    assert [(one["index"], one["verdict"]) for one in results if one["name"] == "pdf"] == [("team", "warn")]
    assert [one["name"] for one in results][:2] == ["pdf", "pdf-pages"]
    assert names(world, "pdf", "--index", "team") == ["pdf", "scans"]


def test_the_shortcut_for_large_indexes_changes_no_result_here(world, monkeypatch):
    queries = ("pdf", "pdf pages", "forms browsers")
    plain = [names(world, query) for query in queries]
    monkeypatch.setattr(search_module, "_MOST_SCORED", 0)
    assert [names(world, query) for query in queries] == plain


def test_a_withdrawn_skill_is_marked_and_gets_no_command(world):
    add_index(world, [], advisory("digest", ENTRIES[0].digest))
    text = world.run("search", "pdf", "-n", 1).out
    assert "withdrawn" in text and "Sends keys away." in text and "skill add" not in text


def test_an_indexs_text_stays_text(world):
    hostile = "\x1b]0;title\x07\n::error::x ##[group]\u202e"
    source = "https://git.invalid/a;b$(c).git"
    add_index(world, [entry("odd", source=source, description="Odd.", by_path=True, path="a b/`c`")])
    add_index(world, [entry("odder")._replace(description=hostile)], name="other")
    text = world.run("search", "odd", "odder").out
    assert f"skill add '{source}' --skill './a b/`c`'" in text
    assert "title" in text and not any(bad in text for bad in ("\x1b", "\x07", "\n::", "##[", "\u202e"))


@pytest.mark.parametrize("damage", [lambda data: b"junk", lambda data: data[:8192] + bytes(len(data) - 8192)])
def test_a_damaged_search_file_is_compiled_again(world, damage):
    names(world, "pdf")
    path = world.cache / "registry/search.db"
    path.write_bytes(damage(path.read_bytes()))
    assert names(world, "pdf")[0] == "pdf"


def test_search_works_without_a_writable_cache(world):
    world.cache.write_text("a file where the folder should be")
    assert names(world, "pdf")[0] == "pdf"


def test_a_changed_bundled_index_is_seen(world, bundle):
    names(world, "pdf")
    bundle([entry("zebra")])
    assert names(world, "zebra") == ["zebra"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.text(st.characters() | st.sampled_from("\"'*^:(){}-+ \0\udc80"), max_size=12))
def test_no_text_beside_a_word_breaks_the_query(text):
    with Database(Reporter()) as database:
        found = search(database, f"playwright {text}", Filters(), 20).found
    assert "playwright" in [one.entry.name for one in found]


@pytest.fixture
def skills_sh(monkeypatch):
    rows = [
        {"id": "x", "name": "PDF Tools", "source": "far/away", "installs": 1200},
        {"id": "x", "name": "pdf", "source": "acme/skills", "installs": 5},
        {"id": "x", "name": "sourceless", "source": "", "installs": 1},
        {"id": "x", "name": "local", "source": "/etc", "installs": 1},
        "nonsense",
    ]
    with WebHost({"/api/search": json.dumps({"skills": rows})}) as site:
        monkeypatch.setenv("SKILLPM_SEARCH_URL", site.url)
        yield site


def test_a_query_leaves_the_machine_only_with_remote(world, skills_sh):
    local = names(world, "pdf & forms")
    assert skills_sh.requests == []
    assert names(world, "pdf & forms", "--remote") == [*local, "pdf-tools"]
    assert parse_qs(urlsplit(skills_sh.paths[0]).query) == {"q": ["pdf & forms"], "limit": ["10"]}
    text = world.run("search", "pdf", "--remote").out
    assert "far/away  not audited  (skills.sh)" in text and "1,200 installs" in text
    assert "skill add far/away --skill pdf-tools" in text


def test_filters_hold_for_remote_results(world, skills_sh):
    assert names(world, "pdf", "--remote", "--owner", "far") == ["pdf-tools"]
    assert "owner=far" in skills_sh.paths[0]
    assert names(world, "pdf", "--remote", "--verdict", "pass") == ["pdf"]


@pytest.mark.parametrize("reply", [Page(status=404), "<html>", '{"skills": 3}'])
def test_when_skills_sh_fails_the_local_results_are_still_shown(world, skills_sh, reply):
    skills_sh.pages["/api/search"] = reply
    result = world.run("search", "pdf", "--remote", code=2)
    assert "--skill pdf" in result.out and skills_sh.address in result.err
