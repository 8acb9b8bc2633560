"""How often `search` puts a right skill in its top five: `python -m bench.search_quality`."""

import argparse
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from skillpm.registry.database import Database
from skillpm.registry.local import BUNDLED
from skillpm.registry.search import Filters, search
from skillpm.reporter import Reporter

SETS = ("tuning", "held-out")


class Query(NamedTuple):
    words: str
    right: list[str]


def queries(name: str) -> list[Query]:
    lines = Path(__file__).with_name("search_queries.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return [Query(row[1], " ".join(row[2:]).split()) for row in rows if row[0] == name]


def rank_of(query: Query, names: list[str]) -> int | None:
    ranks = (n for n, name in enumerate(names, 1) if any(fnmatchcase(name, right) for right in query.right))
    return next(ranks, None)


def top_five(database: Database, query: Query) -> list[str]:
    return [entry.name for entry, _ in search(database, query.words, Filters(indexes=[BUNDLED]), 5).found]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.search_quality", description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    with Database(Reporter()) as database:
        for name in parser.parse_args().sets:
            ranks = []
            for query in queries(name):
                names = top_five(database, query)
                ranks.append(rank := rank_of(query, names))
                if rank != 1:
                    print(f"  {rank or 'miss':>4}  {query.words}: {', '.join(names)}")
            found = sum(rank is not None for rank in ranks)
            print(f"{name}: {found} of {len(ranks)} in the top five, {ranks.count(1)} first")


if __name__ == "__main__":
    main()
