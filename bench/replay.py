"""Replay the history of public skills, and count the updates that would stop when nobody is there to ask.

An update is a commit of the default branch that changes a skill's files. It stops if it gains a power, or
has a blocking finding that an approval of the version before would not cover.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from git import Git

from bench import provision, tables
from bench.corpus import REPOSITORIES
from bench.upstream import clone_missing
from skillpm.audit.capabilities import gained_powers
from skillpm.audit.engine import audit_tree
from skillpm.audit.report import Report
from skillpm.errors import SkillpmError
from skillpm.project.approvals import Approval, approval_of
from skillpm.skill.discovery import discover
from skillpm.skill.listing import Listing, Mode
from skillpm.skill.model import definition_in
from skillpm.skill.tree import File

MOST_ALLOWED = 0.05
_MODES = {"120000": Mode.LINK, "160000": Mode.SUBMODULE}


class CommitListing(Listing):
    def __init__(self, repo: Git, commit: str, folder: str = "") -> None:
        self._repo = repo
        self.label = self.name = Path(repo.working_dir).stem
        listed = repo.ls_tree("-rz", commit, "--", folder or ".").split("\0")[:-1]
        self._entries = {path: about.split() for about, _, path in (line.partition("\t") for line in listed)}
        self.modes = {path: _MODES.get(about[0], Mode.FILE) for path, about in self._entries.items()}

    def load(self, paths: Collection[str]) -> dict[str, File]:
        return {path: self._file(*self._entries[path]) for path in paths}

    def _file(self, mode: str, _kind: str, blob: str) -> File:
        try:
            return File(self._repo.get_object_data(blob)[3], mode == "100755")
        except ValueError:
            raise SkillpmError(f"the clone lacks {blob}") from None


class Version(NamedTuple):
    commit: str
    digest: str
    report: Report
    approvals: dict[Approval, str]
    """What it would take to install it, each with its finding."""


class Update(NamedTuple):
    where: str
    powers: list[str]
    findings: list[str]


@cache
def opened(git_dir: Path) -> Git:
    return Git(git_dir)


def version_at(repo: Git, commit: str, folder: str) -> Version | None:
    listing = CommitListing(repo, commit, folder)
    if Mode.LINK in listing.modes.values():
        listing = CommitListing(repo, commit)
    if not definition_in(listing.modes, folder):
        return None
    try:
        tree = listing.tree(folder)
    except SkillpmError:
        return None
    report = audit_tree(tree)
    approvals = {approval_of(f, tree): f"{f.rule} {f.file}:{f.line} {f.excerpt}" for f in report.blocking()}
    return Version(commit, tree.digest, report, approvals)


def updates_of(git_dir: Path, most: int, days: int, folder: str) -> list[Update]:
    repo, commits, last = opened(git_dir), [], sys.maxsize
    for line in repo.log("--first-parent", "--format=%H %ct", "--", folder or ".").splitlines():
        commit, time = line.split()
        if not days or int(time) <= last - days * 24 * 60 * 60:
            commits.append(commit)
            last = int(time)
    versions = filter(None, (version_at(repo, commit, folder) for commit in reversed(commits[: most + 1])))
    return [
        Update(
            f"{git_dir.parent.name}/{git_dir.stem} {folder or '.'} {new.commit[:7]}",
            [f"{f.excerpt} {f.file}:{f.line}" for f in gained_powers(old.report, new.report)],
            [finding for approval, finding in new.approvals.items() if approval not in old.approvals],
        )
        for old, new in pairwise(versions)
        if old.digest != new.digest
    ]


def row(title: str, counts: Counter[str]) -> list[str]:
    share = f"{counts['stopped'] / counts['updates']:.1%}" if counts["updates"] else "-"
    return [title, *(f"{counts[key]:,}" for key in ("updates", "power", "finding", "stopped")), share]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.replay", description=__doc__)
    parser.add_argument("names", nargs="*", default=REPOSITORIES, metavar="OWNER/REPO")
    parser.add_argument("--repositories", type=Path, metavar="FOLDER", help="holds them as OWNER/REPO.git")
    parser.add_argument("--most", type=int, default=20, help="the latest updates of a skill (default: 20)")
    parser.add_argument("--days", type=int, default=0, help="update no more often than this")
    parser.add_argument("--why", action="store_true", help="list each stop with its causes, on stderr")
    arguments = parser.parse_args()
    root = (arguments.repositories or provision.WORK / "repositories").absolute()
    if not arguments.repositories:
        clone_missing(root, arguments.names)
    rows, total = [], Counter[str]()
    with ProcessPoolExecutor() as pool:
        for name in arguments.names:
            git_dir, counts = root / f"{name}.git", Counter[str]()
            folders = [skill.path for skill in discover(CommitListing(Git(git_dir), "HEAD")).skills]
            for updates in pool.map(partial(updates_of, git_dir, arguments.most, arguments.days), folders):
                for where, powers, findings in updates:
                    counts.update(updates=1, power=int(bool(powers)), finding=int(bool(findings)))
                    counts.update(stopped=int(bool(powers or findings)))
                    for cause in powers + findings if arguments.why else ():
                        print(where, ascii(cause)[1:-1], file=sys.stderr)
            rows.append(row(name, counts))
            total += counts
    header = ["repository", "updates", "new power", "blocking finding", "stopped", "share"]
    print(tables.markdown(header, [*rows, row("all", total)]))
    if not total["updates"] or total["stopped"] > MOST_ALLOWED * total["updates"]:
        sys.exit(f"At most {MOST_ALLOWED:.0%} of updates may stop, and there must be some.")


if __name__ == "__main__":
    main()
