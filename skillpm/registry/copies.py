"""Adding, refreshing and removing the user's copies of published indexes."""

import json
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from filelock import FileLock

from skillpm.errors import SkillpmError, did_you_mean
from skillpm.folders import write_atomically
from skillpm.registry.address import address_of
from skillpm.registry.advisories import parse_advisories
from skillpm.registry.entries import parse_shard, shard_hash
from skillpm.registry.layout import (
    MAX_INDEX_BYTES,
    SHARDS,
    Listed,
    parse_json,
    parse_manifest,
    past_limit,
    shard_file,
)
from skillpm.registry.local import (
    ADVISORIES,
    BUNDLED,
    MANIFEST,
    ORIGIN,
    LocalIndex,
    added_indexes,
    copies_folder,
)
from skillpm.registry.publishers import Published, Publisher, location_of, publisher_at
from skillpm.reporter import Reporter
from skillpm.skill.paths import folder_name
from skillpm.tables import read_text

# Every `install` parses them.
_MAX_ADVISORY_BYTES = 2**20


class Provenance(NamedTuple):
    location: str
    checked: str = ""
    """When the copy was last known to be current."""
    validators: dict[str, Sequence[str | None]] | None = None
    """For each file, what the next conditional request sends."""


def provenance_of(index: LocalIndex) -> Provenance:
    def parse(text: str, where: str) -> Provenance:
        table = parse_json(text, where)
        return Provenance(
            table.require("location", str), table.require("checked", str), table.get("validators", dict)
        )

    return index.read(ORIGIN, parse)


def added_index(name: str) -> LocalIndex:
    indexes = {index.name: index for index in added_indexes()}
    if folder_name(name) == BUNDLED:
        hint = "Upgrade skillpm for a newer one. `skill search --index NAME` leaves it out of a search."
        raise SkillpmError("the bundled index is part of skillpm", hint)
    if folder_name(name) not in indexes:
        hint = did_you_mean(name, indexes) + "`skill index list` shows them."
        raise SkillpmError(f"there is no index called {name!r}", hint)
    return indexes[folder_name(name)]


def add_index(name: str | None, typed_location: str, reporter: Reporter) -> LocalIndex:
    """Adding the same location under the same name again refreshes it."""
    location = location_of(typed_location)
    address = address_of(location)
    name = folder_name(name or address.owner or address.host or address.path.rpartition("/")[2])
    index = LocalIndex(name, copies_folder() / name)
    with _lock():
        known = index in added_indexes()
        if name == BUNDLED or (known and provenance_of(index).location != location):
            hint = "Give another name, as in `skill index add NAME LOCATION`."
            raise SkillpmError(f"there is already an index called {name!r}", hint)
        try:
            _refresh(index, Provenance(location), reporter)
        except BaseException:
            if not known:
                shutil.rmtree(index.folder, ignore_errors=True)
            raise
    return index


def update_index(index: LocalIndex, reporter: Reporter) -> bool:
    """Whether anything changed. If it fails, the copy stays as it was."""
    with _lock():
        return _refresh(index, provenance_of(index), reporter)


def remove_index(index: LocalIndex) -> None:
    with _lock():
        (index.folder / ORIGIN).unlink(missing_ok=True)
        shutil.rmtree(index.folder)


def _lock() -> FileLock:
    copies_folder().mkdir(parents=True, exist_ok=True)
    return FileLock(copies_folder() / ".lock")


def _refresh(index: LocalIndex, before: Provenance, reporter: Reporter) -> bool:
    """All is checked before the manifest is replaced, and until then nothing names the new shards."""
    reporter.status(f"Reading the {index.name} index")
    parsers: dict[str, Callable[[str, str], object]] = {
        MANIFEST: parse_manifest,
        ADVISORIES: partial(parse_advisories, index_name=index.name),
    }
    held = {file: _sound_text(index, file, parse) for file, parse in parsers.items()}
    with publisher_at(before.location, reporter) as publisher:

        def read(file: str) -> Published:
            validators = (before.validators or {}).get(file, ()) if held[file] is not None else ()
            published = publisher.read(file, validators)
            return published._replace(text=held[file]) if published.text is None else published

        manifest = read(MANIFEST)
        listed = parse_manifest(manifest.text or "", publisher.where(MANIFEST))
        advisories = read(ADVISORIES)
        if len(advisories.text or "") > _MAX_ADVISORY_BYTES:
            raise past_limit(publisher.where(ADVISORIES), f"{_MAX_ADVISORY_BYTES >> 20} MiB")
        parsers[ADVISORIES](advisories.text or "", publisher.where(ADVISORIES))
        _copy_shards(index, listed, publisher)
    files = {ADVISORIES: advisories, MANIFEST: manifest}
    changed = [file for file, published in files.items() if published.text != held[file]]
    for file in changed:
        write_atomically(index.folder / file, (files[file].text or "").encode())
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    after = Provenance(before.location, now, {file: one.validators for file, one in files.items()})
    write_atomically(index.folder / ORIGIN, json.dumps(after._asdict(), indent=2).encode())
    in_use = {index.folder / shard_file(index, one) for one in listed}
    for path in set((index.folder / SHARDS).glob("*")) - in_use:
        path.unlink()
    return bool(changed)


def _sound_text(index: LocalIndex, file: str, parse: Callable[[str, str], object]) -> str | None:
    """None for a damaged file, which must be downloaded again even if the server's has not changed."""
    with suppress(SkillpmError):
        if (text := read_text(index.folder / file)) is not None:
            parse(text, file)
            return text
    return None


def _copy_shards(index: LocalIndex, listed: Sequence[Listed], publisher: Publisher) -> None:
    known = _sound_text(index, MANIFEST, parse_manifest)
    checked_before = set(parse_manifest(known, MANIFEST) if known else ())
    wanted = {one.file: one for one in listed if one not in checked_before or not _is_intact(index, one)}
    total = 0
    counting = threading.Lock()

    def take(file: str, text: str) -> None:
        nonlocal total
        with counting:
            total += len(text)
            if total > MAX_INDEX_BYTES:
                raise past_limit(publisher.where(MANIFEST), f"{MAX_INDEX_BYTES >> 20} MiB in all")
        parse_shard(text, publisher.where(file), wanted[file])
        write_atomically(index.folder / shard_file(index, wanted[file]), text.encode())

    publisher.read_each(wanted, take)


def _is_intact(index: LocalIndex, listed: Listed) -> bool:
    with suppress(SkillpmError):
        return shard_hash(read_text(index.folder / shard_file(index, listed)) or "") == listed.sha256
    return False
