"""One skill as the checks see it. Each file is read and parsed once."""

import posixpath
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import pyromark

from skillpm.skill.frontmatter import body_of
from skillpm.skill.model import DEFINITIONS, Skill
from skillpm.skill.paths import is_use_artifact
from skillpm.skill.tree import Tree

MAX_TEXT_BYTES = 2**21
_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES


class Span(NamedTuple):
    text: str
    line: int


class Page(NamedTuple):
    """What a Markdown file's reader would take for links, code and headings."""

    links: list[Span]
    code: list[Span]
    """Inline code, and each line of a block."""
    headings: list[Span]


class Subject:
    def __init__(self, skill: Skill, tree: Tree, folder: Path) -> None:
        self.skill = skill
        self.tree = tree
        self.folder = folder
        self._texts: dict[str, str] = {}
        self._pages: dict[str, Page] = {}

    @cached_property
    def files(self) -> list[str]:
        """Its own files: those of a skill inside it are that skill's."""
        inner = {posixpath.dirname(path) for path in self.tree if posixpath.basename(path) == "SKILL.md"} - {
            ""
        }
        return [
            path
            for path in self.tree
            if not is_use_artifact(path) and (not inner or inner.isdisjoint(parents(path)))
        ]

    @cached_property
    def folders(self) -> set[str]:
        return {folder for path in self.tree for folder in parents(path)}

    @cached_property
    def documents(self) -> list[str]:
        """The defining file first, then the other Markdown."""
        others = [path for path in self.files if is_markdown(path) and path not in DEFINITIONS]
        return [self.skill.definition, *others]

    def text(self, path: str) -> str:
        """With LF line ends. Empty for a binary file, and for one too large to be written by hand."""
        if path not in self._texts:
            file = self.tree[path]
            text = file.text() if file.size <= MAX_TEXT_BYTES or path == self.skill.definition else ""
            self._texts[path] = "" if "\0" in text else text.replace("\r\n", "\n").replace("\r", " ")
        return self._texts[path]

    def page(self, path: str) -> Page:
        if path not in self._pages:
            self._pages[path] = _parse(self.text(path))
        return self._pages[path]


def parents(path: str) -> list[str]:
    """The folders above a path of a tree, outermost first."""
    return list(accumulate(path.split("/")[:-1], lambda above, name: f"{above}/{name}"))


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx"))


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _parse(text: str) -> Page:
    start = len(text) - len(body_of(text))
    body = "\n" * text.count("\n", 0, start) + text[start:]
    data = body.encode()
    line_starts = list(accumulate((len(line) + 1 for line in data.split(b"\n")), initial=0))
    page = Page([], [], [])
    in_block = False
    for event, place in pyromark.events_with_range(body, options=_OPTIONS):
        if isinstance(event, str):
            continue
        [(kind, value)] = event.items()
        if kind == "Code" or (kind == "Text" and in_block):
            first = bisect_right(line_starts, place["start"])
            lines = enumerate(str(value).split("\n"), first)
            page.code.extend(Span(line, number) for number, line in lines if line)
        elif kind == "End":
            in_block = False
        elif kind == "Start" and isinstance(value, dict):
            [(tag, details)] = value.items()
            in_block = tag == "CodeBlock"
            line = bisect_right(line_starts, place["start"])
            if tag in ("Link", "Image") and details["link_type"] != "Email":
                page.links.append(Span(details["dest_url"], line))
            elif tag == "Heading":
                page.headings.append(Span(data[place["start"] : place["end"]].decode().strip(), line))
    return page
