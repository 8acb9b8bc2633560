"""Valid samples of what skillpm parses, and seeded damage to them. Only `SkillpmError` may come out."""

import json
import random
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from skillpm.errors import SkillpmError
from skillpm.project.lock import lock_text, parse_lock
from skillpm.project.manifest import parse_manifest
from skillpm.project.manifest_edit import edited_manifest
from skillpm.project.scope import Scope
from skillpm.project.state import parse_state, state_text
from skillpm.registry import advisories, entries, layout
from skillpm.reporter import Reporter
from skillpm.skill.discovery import discover
from skillpm.skill.listing import LoadedListing
from skillpm.skill.model import read_skill, renamed
from skillpm.skill.needs import needs_of
from skillpm.sources.archive import read_archive
from skillpm.sources.spec import parse_source
from skillpm.sources.wellknown import parse_index
from tests.registry.indexes import entry, index_files
from tests.support.files import Link, as_bytes, skill_md, tree_of
from tests.support.webhost import SCHEMA, tar_of, zip_of

VALUES = [
    *b"""null true -1 1e999 nan 2026-13-01 [] {} [[]] [1] "" "." ".." "/" "~" "*" "[" "a:b" "%zz" ["x"]
    "\\u0000" "\\ud800" "\\u00b2" "http://[x" "https://h:99999/" "./\\u0000" ["./\\u0000"] {"a":1}""".split(),
    b"9" * 5000,
    b'"%s"' % (b"a/" * 3000),
    b"[" * 3000 + b"]" * 3000,
]
PIECES = [
    *rb"""" ' [ ] { } : , = # @ ? % \ / // .. - --- | > %00 ::""".split(),
    *(b"&a", b"*a", b"<<:", b"!!python/name:x", b"!!binary", b"!!set"),
    *(
        b"\0",
        b"\n",
        b"\r",
        b"\t",
        b" ",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\xe2\x80\xa8",
        b"\xc2\xb2",
        b"\n<<<<<<< a\n",
    ),
]
_VALUE = re.compile(rb'"[^"\n]*"|\[[^][\n]*\]|\b(?:\d+|true|false|null)\b|(?<=: )[^\n"]+$', re.MULTILINE)
DIGEST, COMMIT = "sha256:" + "a" * 64, "b" * 40


def mutated(data, rng):
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randint(0, len(data))
        end, kind = start + rng.choice((0, 1, 4, 30)), rng.random()
        if kind < 0.4 and (values := list(_VALUE.finditer(data))):
            (start, end), piece = rng.choice(values).span(), rng.choice(VALUES)
        elif kind < 0.75:
            piece = rng.choice(PIECES) * rng.choice((1, 1, 1, 2, 2000))
        elif kind < 0.85:
            piece = data[rng.randint(0, len(data)) :][:60]
        else:
            piece = rng.randbytes(rng.choice((0, len(data[start:end]))))
        data = data[:start] + piece + data[end:]
    return data


def _text(data):
    return data.decode(errors="replace")


def _source(data, scratch):
    for stored in (False, True):
        source = parse_source(data.decode(errors="surrogateescape"), stored)
        assert isinstance(source.key + source.text + source.remote, str)


def _manifest(data, scratch):
    manifest = parse_manifest(_text(data), "skills.toml")
    for one in manifest.entries.values():
        manifest.policy.source_refusal(one.as_source())
    switched = {name: one._replace(enabled=not one.enabled) for name, one in manifest.entries.items()}
    edited_manifest(_text(data), manifest, manifest._replace(entries=switched))


def _lock(data, scratch):
    pins = parse_lock(_text(data), "skills.lock", repair=True)
    assert parse_lock(lock_text(pins), "skills.lock") == pins


def _state(data, scratch):
    state_text(parse_state(_text(data), Scope(scratch)), Scope(scratch))


def _skill(path, others=()):
    def read(data, scratch):
        tree = tree_of({**dict(others), path: data})
        discover(LoadedListing("source", "alpha", tree))
        needs_of(read_skill(tree, "alpha"), tree)
        renamed(tree, "other")

    return read


def _archive(data, scratch):
    (scratch / "archive").write_bytes(data)
    listing = read_archive(scratch / "archive", "archive", "alpha", scratch)
    assert listing.tree("").digest


def _shard(data, scratch):
    (listed,) = layout.parse_manifest(_text(as_bytes(_INDEX["index.json"])), "index.json")
    entries.parse_shard(_text(data), "shard", listed._replace(sha256=entries.shard_hash(_text(data))))


class Format(NamedTuple):
    read: Callable
    samples: list


_INDEX = index_files([entry("alpha", capabilities=("network",))])
_SKILL = {"SKILL.md": skill_md("alpha")}
_ARCHIVED = {"top/SKILL.md": skill_md("alpha"), "top/a/é.md": "x", "top/link": Link("a")}
_FIELDS = "metadata:\n  version: 1\n  requires: {bins: [git], env: [KEY]}\nallowed-tools: [Read]\nx: &a [1]\n"
_SOURCES = """acme/tools acme/tools/skills/pdf#v1 acme/tools@pdf github:acme/tools gitlab:a/b/c ./folder
~/folder https://github.com/acme/tools/tree/main/skills/pdf https://user@git.invalid:8443/a/b.git#main
file:///srv/a.git git@git.invalid:a/b.git ssh://git@git.invalid:22/a/b https://site.invalid/a.zip?x=1
acme/tools@>=1,<2"""
_MANIFEST = """agents = ["universal", "./own"]\n[policy]\nsources = ["acme/*"]\n# A comment.
[skills.alpha]\nsource = "acme/tools"\nversion = ">=1"\npath = "skills/a"\nagents = ["codex"]\nlink = true
[skills.beta]\nsource = "./beta"\neditable = true\nskill = "b"\n"""
_LOCK = f"""version = 1\n[[skill]]\nname = "alpha"\nsource = "https://github.com/acme/tools"\nref = "main"
commit = "{COMMIT}"\npath = "a"\ndigest = "{DIGEST}"\nrequired_by = ["b"]\nexecutables = ["x"]
capabilities = ["network"]\n"""
_RECEIPTS = {".agents/skills": {"alpha": [[DIGEST, ["x"], ""], "pin", "signature"]}}
_STATE = {"version": 1, "checkout": "", "personal": {"": ["./x"]}, "receipts": _RECEIPTS, "parked": _RECEIPTS}
_LISTED = {"name": "a", "type": "archive", "url": "a.zip", "digest": DIGEST, "files": ["SKILL.md"]}
_PLUGINS = {"metadata": {"pluginRoot": "./"}, "plugins": [{"source": "./a", "skills": ["./b"]}]}
_ADVISORY = '[[advisory]]\nsource = "a/b"\nreason = "Bad."\nlink = "https://site.invalid"\n'

FORMATS = {
    "source text": Format(_source, _SOURCES.split()),
    "manifest": Format(_manifest, [_MANIFEST, 'skills = {a = {source = "a/b", ref = "main"}}\n']),
    "lock": Format(_lock, [_LOCK]),
    "receipts": Format(_state, [json.dumps(_STATE)]),
    "frontmatter": Format(
        _skill("SKILL.md"), [skill_md("alpha", "See [b](../b/SKILL.md).\n", extra=_FIELDS)]
    ),
    "skill.yaml": Format(_skill("skill.yaml"), ["name: alpha\ndescription: Greets.\n" + _FIELDS]),
    "skill.json": Format(_skill("skill.json"), ['{"name": "alpha", "description": "Greets.", "x": [1]}']),
    "plugins": Format(_skill(".claude-plugin/marketplace.json", _SKILL), [json.dumps(_PLUGINS)]),
    "archive": Format(_archive, [zip_of(_ARCHIVED), tar_of(_ARCHIVED), tar_of(_ARCHIVED, False)[:4096]]),
    "site index": Format(
        lambda data, _: parse_index(data, "https://site.invalid/index.json", Reporter()),
        [json.dumps({"$schema": SCHEMA, "skills": [_LISTED]}), json.dumps({"skills": [_LISTED]})],
    ),
    "index": Format(lambda data, _: layout.parse_manifest(_text(data), "index"), [_INDEX["index.json"]]),
    "shard": Format(_shard, [text for path, text in _INDEX.items() if path.startswith("sources/")]),
    "advisories": Format(lambda data, _: advisories.parse_advisories(_text(data), "file", "x"), [_ADVISORY]),
}


def inputs(name, count):
    rng = random.Random(name)
    for _ in range(count):
        yield mutated(as_bytes(rng.choice(FORMATS[name].samples)), rng)


def is_accepted(name, data, scratch):
    try:
        with suppress(SkillpmError):
            FORMATS[name].read(data, scratch)
            return True
    except Exception as error:
        error.add_note(f"{name}: {data[:2000]!r}")
        raise
    return False
