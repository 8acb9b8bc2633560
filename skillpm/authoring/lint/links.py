"""Links and paths that lead nowhere, and references that nothing leads to."""

import os
import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from skillpm.audit.report import Finding, Severity
from skillpm.authoring.lint.rules import finding
from skillpm.authoring.lint.subject import Subject, is_markdown, parents
from skillpm.skill.needs import SKILL_FOLDER
from skillpm.skill.tree import Tree

REFERENCE_FOLDERS = ("references/", "reference/")
_REFERENCE = re.compile(r"/references?/[\w./-]{0,200}\w")
_NOT_A_LOCAL_PATH = re.compile(r"^(?:[A-Za-z][\w+.-]*:|[/~#@]|www\.)|[{}<>$*|\[\]…]|\.\.\.")
_FILE_LIKE = re.compile(r"\.[A-Za-z]\w{0,7}$|/$")
_PLACEHOLDER = re.compile(
    r"(?i)(?:^|[/_-])(?:path/to|your|my|foo|bar|xxx*|x|nnn+|yyyy|name|filename)(?:[/_.-]|$)"
)
_OWN_PATH = re.compile(
    rf"""(?:(?P<anchor>(?i:{SKILL_FOLDER}))["']?/|(?<![\w./~}}>$*:@\\-])(?:\./)?(?=(?:scripts|references?|assets)/))"""
    r"(?P<path>[\w./-]{1,200}\.[A-Za-z]\w{0,7})(?![\w/*{<$-]|\.[\w*{<]|:\d)",
    re.ASCII,
)
_NOT_AN_INSTRUCTION = re.compile(
    r"(?i)\b(?:e\.g|examples?|such as|like|create[sd]?|generate[sd]?|writes?|saves?|add|if|would|your|"
    r"(?:project|repo|repository)(?:'s)?|[\w`]'s|not|never|bad|wrong)\b|例如|比如|示例|创建|生成|保存|写入|如果|项目"
)
_WORKS_ELSEWHERE = re.compile(r"git clone |github\.com/|\bcd [\w~$]")
_RUNS = re.compile(r"(?:\$ )?(?:(?:python3?|bash|sh|node|bun|uv|npx|pwsh) |(?:\./)?scripts/)")
_READ = re.compile(r"(?i)\b(?:see|read|load|follow|consult|refer|use|open|copy)\b|见|阅读|读取|参考|使用")
_LONGEST_LINE = 1000
_TOKEN = re.compile(r"[\w./*-]+", re.ASCII)
_FOR_PEOPLE = re.compile(r"(?i)(?:readme|license|licence|notice|changelog|contributing|sources|[_.]).*")


class Links:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._definition = subject.skill.definition

    def findings(self) -> Iterator[Finding]:
        for path in self._subject.documents:
            if path == self._definition or path.startswith(REFERENCE_FOLDERS):
                yield from self._broken_links(path)
        yield from self._missing_files()
        yield from self._reference_findings()

    def _broken_links(self, path: str) -> Iterator[Finding]:
        if "](" not in self._subject.text(path) and "]:" not in self._subject.text(path):
            return
        severity = Severity.HIGH if path == self._definition else Severity.MEDIUM
        seen = set()
        for link, line in self._subject.page(path).links:
            target = unquote(re.split("[#?]", link, maxsplit=1)[0])
            if target in seen or _NOT_A_LOCAL_PATH.search(target) or not _FILE_LIKE.search(target):
                continue
            seen.add(target)
            # Agents are told that paths start at the skill's folder, so either reading will do.
            readings = (posixpath.join(posixpath.dirname(path), target), target)
            if not any(map(self._exists, readings)) and not _PLACEHOLDER.search(target):
                yield finding("broken-link", path, line, self._absence(target), severity)

    def _missing_files(self) -> Iterator[Finding]:
        """A path is the skill's own only if every mention of it reads that way."""
        page = self._subject.page(self._definition)
        text = self._subject.text(self._definition)
        lines = [line.strip() for line in text.split("\n")]
        in_block = {span.line for span in page.code if span.text.strip() == lines[span.line - 1]}
        works_elsewhere = _WORKS_ELSEWHERE.search(text) is not None
        first: dict[str, Finding] = {}
        excused = {posixpath.normpath(link.text.partition("#")[0]) for link in page.links}
        for number, line in enumerate(lines, 1):
            line = line[:_LONGEST_LINE]
            for found in _OWN_PATH.finditer(line) if "/" in line else ():
                path = posixpath.normpath(found["path"])
                if path in excused or self._exists(path):
                    continue
                # A line of prose that starts with the path continues a wrapped sentence.
                is_wrapped = found.start() <= 2 and line[0] not in "-*|" and number not in in_block
                words = _OWN_PATH.sub("", f"{lines[number - 2][-200:]} {line}" if is_wrapped else line)
                top = path.partition("/")[0]
                is_another_projects = top not in self._subject.folders and (
                    (top == "scripts" and works_elsewhere) or (number in in_block and not _RUNS.match(line))
                )
                is_doubtful = (
                    is_another_projects
                    or _NOT_AN_INSTRUCTION.search(words)
                    or line[: found.start()].endswith(("> ", "-o ", '="', "[`", "["))
                )
                if (
                    (is_doubtful and not found["anchor"])
                    or _PLACEHOLDER.search(path)
                    or self._exists_nearby(path, words)
                ):
                    excused.add(path)
                else:
                    is_sure = found["anchor"] or top == "scripts" or _READ.search(words)
                    severity = Severity.HIGH if is_sure else Severity.MEDIUM
                    first.setdefault(
                        path, finding("missing-file", self._definition, number, self._absence(path), severity)
                    )
        yield from (found for path, found in first.items() if path not in excused)

    def _exists(self, path: str) -> bool:
        """Inside the skill, letter case counts even on a system that ignores it."""
        path = posixpath.normpath(path)
        tree = self._subject.tree
        if path in tree or path in self._subject.folders or path == ".":
            return True
        elsewhere = path.startswith("..") or not self._omitted.isdisjoint([path, *parents(path)])
        return elsewhere and "\0" not in path and os.path.exists(self._subject.folder / path)

    @cached_property
    def _omitted(self) -> set[str]:
        return {omission.path for omission in self._subject.tree.omitted}

    def _exists_nearby(self, path: str, words: str) -> bool:
        """In a skill beside this one that `words` name, or in the project or plugin that holds it."""
        siblings = [name for name in _TOKEN.findall(words) if "-" in name and "/" not in name][:8]
        if any(os.path.exists(self._subject.folder.parent / name / path) for name in siblings):
            return True
        for folder in self._subject.folder.parents:
            if os.path.exists(folder / path):
                return True
            if os.path.exists(folder / ".git"):
                break
        return False

    def _absence(self, path: str) -> str:
        near = self._by_name.get(posixpath.basename(path).casefold())
        return f"{path[:200]} does not exist" + (f", but {near} does" if near else "")

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {posixpath.basename(path).casefold(): path for path in self._subject.files if "/" in path}

    def _reference_findings(self) -> Iterator[Finding]:
        subject = self._subject
        references = [
            path
            for path in subject.files
            if path.startswith(REFERENCE_FOLDERS) and not _FOR_PEOPLE.fullmatch(posixpath.basename(path))
        ]
        if not references:
            return
        reached_from = self._reach()
        deep = []
        for path in references:
            via = reached_from.get(path)
            if via is None:
                yield finding(
                    "unused-reference", path, 1, f"nothing that {self._definition} leads to names it"
                )
            elif via != self._definition and is_markdown(via) and is_markdown(path):
                deep.append(path)
        # A bare word such as "python" may or may not mean python.md, so it is no ground for either finding.
        named = (path for path in deep if posixpath.basename(path) in subject.text(reached_from[path]))
        if first := next(named, None):
            more = f", and {len(deep) - 1} more lie as deep" if len(deep) > 1 else ""
            yield finding("deep-reference", reached_from[first], 1, f"it is the way to {first}{more}")

    def _reach(self) -> dict[str, str]:
        """Each file that mentions lead to from the defining file, with the file that first names it."""
        subject = self._subject
        named_by: dict[str, list[str]] = defaultdict(list)
        unusual = []
        for path in subject.files:
            name = posixpath.basename(path)
            if _TOKEN.fullmatch(name):
                for key in (name, posixpath.splitext(name)[0], name.partition("-")[0] + "-"):
                    named_by[key.lower()].append(path)
            else:
                unusual.append(path)
            for folder in parents(path):
                named_by[posixpath.basename(folder).lower() + "/"].append(path)
        reached = {self._definition: self._definition}
        pending = deque([self._definition])
        while pending and len(reached) < len(subject.files):
            source = pending.popleft()
            text = subject.text(source)
            named = [path for key in sorted(_keys(text) & named_by.keys()) for path in named_by.pop(key)]
            if unusual := [path for path in unusual if path not in reached]:
                plain = unquote(text)
                named += [
                    path for path in unusual if posixpath.splitext(posixpath.basename(path))[0] in plain
                ]
            for path in named:
                if path not in reached:
                    reached[path] = source
                    pending.append(path)
        return reached


def _keys(text: str) -> set[str]:
    """The last part of every word or path; for `rules/`, `rules/*.md` or `rules/{id}`, `rules/`."""
    keys = set()
    for token in set(_TOKEN.findall(text.lower())):
        *folders, last = token.strip("*").rstrip(".").split("/")
        keys.add(last.removesuffix("*.md"))
        if folders and (not last or "*" in last or last.endswith(("-", "_"))):
            keys.add(folders[-1] + "/")
    return keys


def references_of_others(tree: Tree) -> Iterator[str]:
    """Such as `pdf/references/forms.md`: one skill of a collection may be another's library."""
    for text in (file.text() for path, file in tree.items() if is_markdown(path) and file.size < 2**20):
        for found in _REFERENCE.finditer(text):
            before = text[max(found.start() - 64, 0) : found.start()]
            yield re.split(r"[^\w.-]", before)[-1] + found[0]
