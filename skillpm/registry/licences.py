"""A skill's licence as an SPDX expression: what it declares, else the nearest licence file."""

import posixpath
import re
from collections.abc import Sequence

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import Skill
from skillpm.skill.paths import join
from skillpm.skill.tree import File, Tree

OTHER = "other"
_FILES = [
    stem + ending
    for stem in ("LICENSE", "LICENCE", "License", "license", "COPYING", "LICENSE-MIT", "LICENSE-APACHE")
    for ending in ("", ".txt", ".md", ".rst")
]
_LONGEST_DECLARED = 200
_READ_OF_FILE = 2**16
# These open with their title, and may mention one another further on.
_TITLES = {
    "Apache-2.0": "apache license,? version 2.0",
    "AGPL-3.0": "gnu affero general public license version 3",
    "LGPL-3.0": "gnu lesser general public license version 3",
    "LGPL-2.1": "gnu lesser general public license version 2.1",
    "GPL-3.0": "gnu general public license version 3",
    "GPL-2.0": "gnu general public license version 2",
    "MPL-2.0": "mozilla public license,? version 2.0",
    "CC-BY-NC-SA-4.0": "attribution-noncommercial-sharealike 4.0",
    "CC-BY-NC-4.0": "attribution-noncommercial 4.0",
    "CC-BY-SA-4.0": "attribution-sharealike 4.0",
    "CC-BY-4.0": "attribution 4.0 international",
    "CC0-1.0": "cc0 1.0 universal",
    "Unlicense": "this is free and unencumbered software",
    "MIT": "permission is hereby granted, free of charge",
    "ISC": "permission to use, copy, modify, and(/or)? distribute this software for any purpose",
    "BSD": "redistribution and use in source and binary forms",
}
_OPENING = 600
_ADDED_CONDITIONS = re.compile("commons clause|additional (conditions|restrictions)|modified version of the")


def licences_of(listing: Listing, skills: Sequence[tuple[Skill, Tree]]) -> list[str | None]:
    """For each skill: an expression, `other` for terms that are not recognised, or None for no terms."""
    licences = [_declared(skill) or _in_own_files(tree) for skill, tree in skills]
    nearest = {n: _nearest_file(listing, skills[n][0].path) for n, known in enumerate(licences) if not known}
    paths = {path for path in nearest.values() if path}
    listing.prefetch(paths)
    recognised = {path: _recognised(file) for path, file in listing.load(paths).items()}
    return [known or recognised.get(nearest[n] or "") for n, known in enumerate(licences)]


def _in_own_files(tree: Tree) -> str | None:
    return next((_recognised(tree[name]) for name in _FILES if name in tree), None)


def _declared(skill: Skill) -> str | None:
    """None also where the field only points at a file."""
    text = skill.fields.get("license")
    if not isinstance(text, str) or not text.strip():
        return None
    name = re.sub(r"(?i)^the |,? version\b| licen[cs]e\b", "", text[:_LONGEST_DECLARED].strip())
    for spelling in (name, name.replace(" ", "-")):
        try:
            return str(canonicalize_license_expression(spelling))
        except InvalidLicenseExpression:
            continue
    return None if "LICEN" in text and "proprietary" not in text.lower() else OTHER


def _nearest_file(listing: Listing, folder: str) -> str | None:
    while True:
        for path in (join(folder, name) for name in _FILES):
            target = listing.resolve(path) if path in listing.modes else None
            if target and listing.modes.get(target) is Mode.FILE:
                return target
        if not folder:
            return None
        folder = posixpath.dirname(folder)


def _recognised(file: File) -> str:
    text = " ".join(re.sub(r"[#*=_]", " ", file.text()[:_READ_OF_FILE]).lower().split())
    opening = text[:_OPENING]
    names = [name for name, title in _TITLES.items() if re.search(title, opening)]
    if not names or _ADDED_CONDITIONS.search(opening) or "commons clause" in text:
        return OTHER
    if names[0] == "BSD":
        return OTHER if "advertising" in text else "BSD-3-Clause" if "endorse" in text else "BSD-2-Clause"
    return names[0]
