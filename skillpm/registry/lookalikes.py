"""Sources whose names are easily taken for a well-known one."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from skillpm.registry.address import Address, address_of
from skillpm.registry.layout import read_manifest
from skillpm.registry.local import local_indexes

# Digits, Cyrillic and Greek letters that pass for Latin ones; separators count for nothing.
_ALIKE = str.maketrans("01i5асеорхуіѕјοαν", "ollsaceopxylsjoav", "-_.")


def well_known_near_miss(source_url: str) -> str | None:
    """The source in an index that `source_url` nearly is, or None if it is that source or far from all."""
    address = address_of(source_url)
    if not address.host:
        return None
    # The bundled index goes first, so that no other can vouch for an imitation of one of its sources.
    for index in reversed(local_indexes()):
        known = [address_of(listed.source) for listed in read_manifest(index)]
        if address in known:
            return None
        if near := nearest(address, known):
            return str(near)
    return None


def nearest(address: Address, known: Iterable[Address]) -> Address | None:
    gaps = [(gap, other) for other in known if other.host and (gap := _gap(address, other)) is not None]
    return min(gaps)[1] if gaps else None


def _gap(address: Address, known: Address) -> int | None:
    """How many slips lie between the two, or None if nobody would confuse them."""
    if address.host != known.host:
        return _slips(address.host, known.host) if address.path == known.path else None
    owner, _, name = address.path.partition("/")
    known_owner, _, known_name = known.path.partition("/")
    in_owner = _slips(owner, known_owner)
    if in_owner is None and name == known_name and _is_dressed_up(owner, known_owner):
        return 3
    in_name = None if in_owner is None else _slips(name, known_name)
    return None if in_owner is None or in_name is None else in_owner + in_name


def _is_dressed_up(owner: str, known: str) -> bool:
    """As in `acme-official` or `the-acme` for `acme`, and `acme` for `acme-labs`."""

    def stem(name: str) -> str:
        return _skeleton(name).removesuffix("s")

    undressed = (owner.rpartition("-")[0], owner.partition("-")[2])
    return stem(known) in map(stem, undressed) or stem(owner) == stem(known.rpartition("-")[0])


def _slips(name: str, known: str) -> int | None:
    name, known = _skeleton(name), _skeleton(known)
    allowed = 2 if len(known) >= 9 else 1
    if abs(len(name) - len(known)) > allowed or len(set(name) ^ set(known)) > 2 * allowed:
        return None
    distance = edit_distance(name, known)
    return distance if distance <= allowed else None


@lru_cache(maxsize=64)
def _skeleton(name: str) -> str:
    if not name.isascii():
        name = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return name.translate(_ALIKE).replace("rn", "m").replace("vv", "w")


def edit_distance(one: str, other: str) -> int:
    """Insertions, deletions, replacements and swaps of neighbours."""
    before: list[int] = []
    above = list(range(len(other) + 1))
    for i, a in enumerate(one):
        row = [i + 1]
        for j, b in enumerate(other):
            cost = min(above[j + 1] + 1, row[j] + 1, above[j] + (a != b))
            if i and j and a == other[j - 1] and b == one[i - 1]:
                cost = min(cost, before[j - 1] + 1)
            row.append(cost)
        before, above = above, row
    return above[-1]
