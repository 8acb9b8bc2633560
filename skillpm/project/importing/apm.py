"""apm's `apm.yml` and its lock. Of a package, only the skills are taken."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillpm.errors import SkillpmError
from skillpm.project.importing.claims import (
    EVERY_SKILL,
    Claim,
    Found,
    Skipped,
    Tool,
    at_path,
    folder_source,
    following,
    git_source,
    guarded,
)
from skillpm.skill.frontmatter import InvalidYaml, load_yaml
from skillpm.skill.tree import File
from skillpm.sources.spec import Origin, Source
from skillpm.tables import Table, read_text

_DEPLOYED = re.compile(r"(.*?/skills)/([^/]+)/?(.*)")
_LINK_TARGET = re.compile(r"(?<=\]\()([^()\n]*)(?=\))")


def read(root: Path, is_global: bool) -> Iterator[Found]:
    base = root / ".apm" if is_global else root
    manifest = _load(base / "apm.yml")
    wanted = list(_wanted(manifest, base)) if manifest else []
    lock = _load(base / "apm.lock.yaml") or _load(base / "apm.lock")
    if lock is None:
        yield from wanted
        return
    if str(lock.values.get("lockfile_version", 1)) not in ("1", "2", "3"):
        raise lock.error("this skillpm reads up to version 3", "A newer skillpm may read it.")
    declared = [found.source for found in wanted if isinstance(found, Claim)]
    for package in lock.tables("dependencies"):
        name = package.require("repo_url", str)
        yield from guarded(name, package, _locked(name, package, declared, base))


def is_rewritten(installed: File, upstream: File) -> bool:
    """apm points a Markdown link that leaves the skill into `apm_modules`."""
    if b"apm_modules/" not in installed.read():
        return False
    ours, theirs = (_LINK_TARGET.split(file.text().replace("\r\n", "\n")) for file in (installed, upstream))
    return len(ours) == len(theirs) and all(
        one == other or (position % 2 and "apm_modules/" in one)
        for position, (one, other) in enumerate(zip(ours, theirs, strict=True))
    )


def _load(path: Path) -> Table | None:
    text = read_text(path)
    try:
        # A lock lists every file several times, so it is far larger than any frontmatter.
        return None if text is None else Table(load_yaml(text, 16 * 2**20) or {}, str(path))
    except InvalidYaml as error:
        hint = "Correct the file, or restore it from version control."
        raise SkillpmError(f"{path} is not valid YAML: line {error.line}: {error}", hint) from None


def _wanted(manifest: Table, base: Path) -> Iterator[Found]:
    for group in ("dependencies", "devDependencies"):
        listed = Table(manifest.values.get(group) or {}, f"{manifest.where}, `{group}`")
        for value in listed.get("apm", list) or ():
            if isinstance(value, str):
                value = {"path" if re.match(r"[./~]|[A-Za-z]:[/\\]", value) else "git": value}
            entry = Table(value, listed.where)
            yield from guarded(EVERY_SKILL, entry, _declared(entry, base))


def _declared(entry: Table, base: Path) -> Iterator[Found]:
    repository, path = entry.get("git", str), entry.get("path", str)
    if repository:
        source = following(git_source(repository), entry.get("ref", str))
        source = at_path(source, path) if path else source
    elif path:
        source = folder_source(path, base)
    else:
        yield Skipped(entry.get("name", str) or "a package", "has no source until `apm install` has run")
        return
    if source.path.endswith(".md"):
        yield Skipped(source.path, "is a prompt or instruction file, not a skill")
    elif names := entry.strings("skills"):
        yield from (Claim(Tool.APM, name, source._replace(skill=name)) for name in names)
    else:
        yield Claim(Tool.APM, EVERY_SKILL, source)


def _locked(name: str, package: Table, declared: Sequence[Source], base: Path) -> Iterator[Found]:
    folders: dict[str, dict[str, None]] = defaultdict(dict)
    files = defaultdict(set)
    for path in package.strings("deployed_files") or ():
        if parts := _DEPLOYED.fullmatch(path.replace("\\", "/")):
            folders[parts[2]][parts[1]] = None
            files[parts[2]].add(parts[3])
    if package.get("source", str) not in (None, "local", "git"):
        yield from (
            Skipped(each, "comes from an apm registry, which skillpm cannot read") for each in folders
        )
        return
    if not folders:
        yield Skipped(name, "installed no skill")
        return
    source = _source(package, declared, base)
    is_one_skill = package.get("package_type", str) in ("claude_skill", "hybrid") and len(folders) == 1
    for each in folders:
        yield Claim(
            Tool.APM,
            each,
            source if is_one_skill else source._replace(skill=each),
            commit=package.get("resolved_commit", str) or "",
            tag=package.get("resolved_tag", str) or "",
            folders=tuple(folders[each]),
            delivered=frozenset(files[each]) if "SKILL.md" in files[each] else None,
        )


def _source(package: Table, declared: Sequence[Source], base: Path) -> Source:
    if local := package.get("anchored_local_path", str) or package.get("local_path", str):
        return folder_source(local, base)
    host, name = package.get("host", str) or "github.com", package.require("repo_url", str)
    port = f":{package.get('port', int)}" if package.get("port", int) else ""
    scheme = "http" if package.get("is_insecure", bool) else "https"
    source = git_source(f"{scheme}://{host}{port}/{name}")
    # Only the manifest knows whether the repository is reached over SSH, or by a longer path.
    pattern = re.compile(rf"\b{re.escape(host)}(:\d+)?[:/]{re.escape(name)}$", re.IGNORECASE)
    for other in declared:
        if other.origin is Origin.GIT and pattern.search(other.key.replace("/_git/", "/")):
            source = Source(Origin.GIT, other.url, other.text)
    source = at_path(source, package.get("virtual_path", str) or "")
    if constraint := package.get("constraint", str):
        return source._replace(version=constraint)
    return following(source, package.get("resolved_ref", str))
