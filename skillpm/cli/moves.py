"""An update of one skill, as a reviewer reads it and as JSON."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from skillpm.audit.auditor import Auditor
from skillpm.cli import findings, output
from skillpm.cli.console import console
from skillpm.cli.outcome import pin_json, pin_label
from skillpm.project.lifecycle.differences import FileChange, changelog_news, commit_subjects, file_changes
from skillpm.project.lifecycle.updating import Gains, Move, gains_of
from skillpm.skill.tree import Tree
from skillpm.sources.fetcher import Fetcher

_MOST_LINES = 12


class Account(NamedTuple):
    move: Move
    files: list[FileChange]
    changelog: list[str]
    commits: list[str]
    gains: Gains


def accounts_of(moves: Sequence[Move], fetcher: Fetcher) -> list[Account]:
    """Commit subjects cost a download of history, so a changelog or `--quiet` takes their place."""
    news = {new.name: changelog_news(before, after) for _, new, before, after in moves if before}
    silent = [(old, new) for old, new, _, _ in moves if old and not news.get(new.name)]
    subjects = commit_subjects(fetcher, silent) if console().verbosity >= 0 else {}
    auditor = Auditor(fetcher.cache)
    return [
        Account(
            move,
            file_changes(move.old_tree or Tree({}), move.new_tree),
            news.get(move.new.name, []),
            subjects.get(move.new.name, []),
            gains_of(move, auditor),
        )
        for move in moves
    ]


def print_account(account: Account, err: bool) -> None:
    old, new = account.move[:2]
    title = f"{pin_label(old)} -> {pin_label(new)}" if old else f"new, for {', '.join(new.required_by)}"
    console().clear()
    output.line(output.style(new.name, bold=True), f"  {title}  ", new.as_source().text, err=err)
    sections = {
        "Files": [f"{change:<8} {path}" for path, change in account.files] or ["none has changed"],
        "Changelog": account.changelog,
        "Commits": account.commits,
    }
    for heading, lines in sections.items():
        shown = lines if console().verbosity > 0 else lines[:_MOST_LINES]
        if lines:
            output.line("  ", output.style(heading, dim=True), err=err)
        for line in shown:
            output.line("    ", line[:200], err=err)
        if len(shown) < len(lines):
            output.line(f"    and {len(lines) - len(shown):,} more; -v shows them", err=err)
    if account.gains.capabilities:
        output.line("  ", output.style("Can newly do", "yellow", bold=True), err=err)
        findings.print_capabilities(account.gains.capabilities, err, "    ", every=console().verbosity > 0)
    else:
        output.line("  ", output.style("No new capability", dim=True), err=err)


def account_json(account: Account) -> dict[str, Any]:
    return {
        "previous": pin_json(account.move.old) or None,
        "files": [change._asdict() for change in account.files],
        "changelog": account.changelog,
        "commits": account.commits,
        "new_capabilities": [capability._asdict() for capability in account.gains.capabilities],
    }
