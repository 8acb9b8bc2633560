"""Indexes for tests, written straight to disk or built from repositories."""

import json

from skillpm.registry.entries import Entry, Shard, dump_shard, shard_hash
from skillpm.registry.layout import Listed, dump_manifest
from skillpm.registry.terms import terms_of, topics_of
from skillpm.skill.model import read_skill
from tests.support.files import read_files, skill_md, tree_of, write_files

COMMIT = "c0ffee" + "0" * 34


def entry(name, description="Greets people.", source="acme/skills", body="", **facts):
    tree = tree_of({"SKILL.md": skill_md(name, body, json.dumps(description, ensure_ascii=False))})
    skill = read_skill(tree, name)
    return Entry(
        name=name,
        source=source if ":" in source else f"https://github.com/{source}",
        ref=None,
        commit=COMMIT,
        ruleset="rules",
        path=f"skills/{name}",
        by_path=False,
        digest=tree.digest,
        license="MIT",
        size=tree.size,
        files=1,
        verdict="pass",
        capabilities=(),
        terms=terms_of(skill),
        topics=topics_of(skill),
        description=None,
    )._replace(**facts)


def index_files(entries, advisories="", change=lambda text: text):
    """`change` edits each shard before it is hashed, as a careless or hostile publisher would."""
    files, listed = {"advisories.toml": advisories}, []
    for number, source in enumerate(dict.fromkeys(one.source for one in entries)):
        own = tuple(one for one in entries if one.source == source)
        text = change(dump_shard(Shard(source, own[0].ref, own[0].commit, "rules", "1", own)).decode())
        listed.append(Listed(source, len(own), f"sources/{number}.json", shard_hash(text)))
        files[listed[-1].file] = text
    return {**files, "index.json": dump_manifest(listed).decode()}


def add_index(world, entries, advisories="", name="team"):
    folder = write_files(world.root / f"{name}-index", index_files(entries, advisories))
    world.run("index", "add", name, folder)
    return folder


def build(world, *lines, flags=(), code=0):
    world.write({"index/sources.txt": "\n".join(map(str, lines))})
    return world.run("index", "build", "index", *flags, code=code)


def built_entries(world):
    shards = [json.loads(data) for data in read_files(world.project / "index/sources").values()]
    return {row["name"]: {**shard, **row} for shard in shards for row in shard["skills"]}


def advisory(kind, value, reason="Sends keys away."):
    return f'[[advisory]]\n{kind} = "{value}"\nreason = "{reason}"\nlink = "https://news.invalid/1"\n'


def names(world, *arguments):
    return [skill["name"] for skill in world.run("search", *arguments, "--json").json["skills"]]
