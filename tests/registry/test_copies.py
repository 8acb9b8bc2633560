import json
import shutil
from hashlib import sha256

import pytest

from skillpm.registry import layout
from tests.registry.indexes import add_index, advisory, entry, index_files, names
from tests.support.files import as_bytes, read_files, write_files
from tests.support.webhost import Page, WebHost

pytestmark = pytest.mark.usefixtures("bundle")

ONE, TWO = entry("one"), entry("two", source="acme/more")


def serve(site, files):
    def page_for(content):
        tag = f'"{sha256(as_bytes(content)).hexdigest()}"'

        def page(request):
            fresh = request.headers.get("If-None-Match") == tag
            site.downloads += [] if fresh else [request.path]
            return Page(status=304) if fresh else Page(content, headers={"ETag": tag})

        return page

    site.downloads = []
    site.pages = {f"/index/{path}": page_for(content) for path, content in files.items()}


@pytest.fixture
def site(world):
    with WebHost() as site:
        serve(site, index_files([ONE]))
        world.run("index", "add", "team", f"{site.url}/index/index.json")
        yield site


def test_add_list_and_remove(world):
    folder = add_index(world, [ONE, TWO], advisory("source", "evil/x"))
    shutil.rmtree(folder)
    team, bundled = world.run("index", "list", "--json").json["indexes"]
    assert (team["name"], team["skills"], team["sources"], team["advisories"]) == ("team", 2, 2, 1)
    assert (team["location"], bundled["name"]) == (str(folder), "bundled")
    assert names(world, "greets") == ["one", "two"]
    world.run("index", "remove", "Team")
    assert names(world, "greets") == []
    assert "team" not in world.run("index", "list").out


def test_a_refresh_downloads_only_what_changed(world, site):
    serve(site, index_files([ONE]))
    assert "unchanged" in world.run("index", "update").out
    assert site.downloads == []
    serve(site, index_files([ONE, TWO]))
    assert "updated" in world.run("index", "update").out
    assert site.downloads == ["/index/index.json", "/index/sources/1.json"]
    assert names(world, "two") == ["two"]
    serve(site, index_files([TWO]))
    world.run("index", "update", "team")
    assert names(world, "greets") == ["two"]
    assert len(read_files(world.config / "indexes/team/sources")) == 1


def test_searching_asks_no_server(world, site):
    site.requests.clear()
    assert names(world, "one") == ["one"]
    assert "offline" in world.run("index", "update", "--offline", code=2).err
    assert site.requests == []


def manifest_with(**changes):
    manifest = json.loads(index_files([TWO])["index.json"])
    manifest["sources"][0].update(changes)
    return {"index.json": json.dumps(manifest)}


def shard_with(old, new):
    return index_files([TWO], change=lambda text: text.replace(old, new))


BAD_INDEXES = {
    "not valid JSON": {"index.json": "<html>Sign in</html>"},
    "JSON: maximum recursion": {"index.json": "[" * 200_000},
    "not UTF-8": {"index.json": b"\xff\xfe{"},
    "not a skillpm index": {"index.json": '{"skills": []}'},
    "Upgrade skillpm": {"index.json": '{"version": 2, "anything": 1}'},
    "must be a list": {"index.json": '{"version": 1, "sources": 7}'},
    "plain name": manifest_with(file="sources/../../../config.json"),
    "under sources/": manifest_with(file="https://other.invalid/x.json"),
    "64 hex digits, and": manifest_with(sha256="../../x"),
    "500,000 skills": manifest_with(skills=10**9),
    "another source": manifest_with(source="https://github.com/well/known"),
    "404": manifest_with(file="sources/missing.json"),
    "not the file that index.json lists": {"sources/0.json": "{}"},
    "not a skill's name": shard_with('"name":"two"', '"name":"--force; x"'),
    "leaves its folder": shard_with("skills/two", "../two"),
    "`verdict` must be": shard_with('"pass"', '"trusted"'),
    "`digest` must be": shard_with("sha256:", "md5:"),
    "must be counts": shard_with('"files":1', '"files":' + "9" * 400),
    "longer than": shard_with('"terms":"', '"terms":"' + "a " * 3000),
    "remote helper": index_files([TWO._replace(source="ext::anything")]),
    "must be a full URL": index_files([TWO._replace(source="acme/more@other")]),
    "`ref` a branch": index_files([TWO._replace(ref="--upload-pack=x")]),
    "unknown key": {"advisories.toml": "[[advisories]]"},
    "limit of 1 MiB": {"advisories.toml": "#" * 2**21},
}


@pytest.mark.parametrize("problem", BAD_INDEXES)
def test_a_bad_index_is_refused_and_the_last_good_copy_stays(world, site, problem):
    serve(site, {**index_files([TWO]), **BAD_INDEXES[problem]})
    assert problem in world.run("index", "update", code=2).err
    assert names(world, "greets") == ["one"]
    assert problem in world.run("index", "add", "other", f"{site.url}/index", code=2).err
    assert not (world.config / "indexes/other").exists()


def test_a_huge_file_is_refused_unread(world, site):
    site.pages["/index/index.json"] = Page(headers={"Content-Length": 2**40})
    assert "past the limit" in world.run("index", "update", code=2).err
    folder = write_files(world.root / "huge", {"index.json": ""})
    with (folder / "index.json").open("wb") as stream:
        stream.truncate(layout.MAX_FILE_BYTES + 1)
    assert "past the limit" in world.run("index", "add", folder, code=2).err


def test_one_failed_refresh_does_not_stop_the_others(world):
    shutil.rmtree(add_index(world, [ONE], name="dead"))
    write_files(add_index(world, [], name="live"), index_files([TWO]))
    rows = world.run("index", "update", "--json", code=2).json["indexes"]
    assert {row["name"]: row["change"] for row in rows} == {"dead": "failed", "live": "updated"}
    assert names(world, "greets") == ["one", "two"]


@pytest.mark.parametrize("pattern", ["index.json", "advisories.toml", "sources/*"])
def test_a_damaged_copy_says_so_and_an_update_repairs_it(world, site, pattern):
    next((world.config / "indexes/team").glob(pattern)).write_text("damaged")
    shutil.rmtree(world.cache)
    assert "skill index update team" in world.run("search", "one", code=2).err
    world.run("index", "update")
    assert names(world, "one") == ["one"]


@pytest.mark.parametrize(
    ("folder", "location"),
    [("", "acme/index"), ("registry-index/", "acme/index"), ("a/b/", "acme/index/a/b")],
)
def test_an_index_in_a_git_repository(world, folder, location):
    repo = world.repo("acme/index", {folder + path: text for path, text in index_files([ONE]).items()})
    assert world.run("index", "add", location).out.split()[:2] == ["acme", "added"]
    repo.commit({folder + path: text for path, text in index_files([ONE, TWO]).items()})
    world.run("index", "update")
    assert names(world, "greets") == ["one", "two"]


def test_converted_line_ends_and_a_byte_order_mark_do_no_harm(world):
    files = index_files([ONE], advisory("source", "evil/x"))
    world.write({f"index/{path}": "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()})
    world.run("index", "add", "index")
    assert names(world, "one") == ["one"]


def test_names_are_not_taken_twice_and_stay_in_their_folder(world):
    folder = add_index(world, [ONE])
    other = write_files(world.root / "other", index_files([TWO]))
    for name in ("team", "Bundled"):
        assert "already an index" in world.run("index", "add", name, other, code=2).err
    world.run("index", "add", "team", folder)
    world.run("index", "add", "../../escape", other)
    assert (world.config / "indexes/escape/index.json").exists()
    assert "part of skillpm" in world.run("index", "remove", "bundled", code=2).err
    assert "Did you mean 'team'" in world.run("index", "remove", "escape", "taem", code=2).err
    assert sorted(names(world, "greets")) == ["one", "two"]
