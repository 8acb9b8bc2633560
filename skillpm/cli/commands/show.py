"""`skill show`."""

import os
import posixpath
import shlex
import sys
from pathlib import Path

import click

from skillpm.audit.report import Report
from skillpm.authoring.auditing import Candidate, Inspector
from skillpm.cli import options, output
from skillpm.cli.completion import names_or_folders
from skillpm.cli.console import console
from skillpm.cli.findings import print_findings, report_json
from skillpm.errors import CheckFailed, SkillpmError, did_you_mean
from skillpm.project.gate import allowed_rules
from skillpm.project.project import load_project
from skillpm.project.scope import global_scope, scope_to_read
from skillpm.skill.paths import is_use_artifact
from skillpm.sources.cache import Cache
from skillpm.sources.fetcher import Fetcher
from skillpm.sources.spec import Origin, parse_source
from skillpm.sources.spellings import is_bare_name

_FILES_SHOWN = 40


@click.command("show")
@click.argument("subject", metavar="NAME|PATH|SOURCE", shell_complete=names_or_folders)
@click.argument("file", required=False)
@click.option("-s", "--skill", "name", metavar="NAME", help="Which of the source's skills.")
@click.option("--raw", is_flag=True, help="Write the file's exact bytes, to a pipe or a file.")
@options.allow
@click.option("--full-depth", is_flag=True, hidden=True, expose_value=False)
@options.global_
@options.offline
@options.json
@options.verbosity
def command(
    subject: str,
    file: str | None,
    name: str | None,
    raw: bool,
    allow: tuple[str, ...],
    is_global: bool,
    offline: bool,
    as_json: bool,
) -> None:
    """Print a skill, or one of its files, for you or an agent to read. Installs nothing.

    The skill is audited first, and a blocked one is not printed. --allow holds for this run only.

    \b
    Examples:
      skill show pdf
      skill show pdf references/forms.md
      skill use anthropics/skills --skill pdf
    """
    if raw and (as_json or sys.stdout.isatty()):
        raise click.UsageError("--raw is for a pipe or a file, and not with --json.")
    rules = allowed_rules(allow)
    with Fetcher(Cache(), console(), offline) as fetcher:
        inspector, candidate = _find(subject, name, is_global, fetcher)
        report = inspector.report(candidate, lambda _, finding: finding.rule in rules)
        console().clear()
        _refuse_if_blocked(candidate, report, inspector)
        skill, tree, folder, _ = candidate.target
        path = posixpath.normpath(file.replace("\\", "/")) if file else skill.definition
        if path not in tree:
            hint = did_you_mean(path, tree) + "`--json` lists its files."
            raise SkillpmError(f"{candidate.name} has no file {path}", hint)
        data, text = tree[path].read(), tree[path].text()
    files = [other for other in tree if not is_use_artifact(other)]
    if raw:
        click.echo(data, nl=False)
    elif b"\0" in data:
        raise SkillpmError(f"{path} is not text", "Save it with `--raw > FILE`.")
    elif as_json:
        about = {"name": candidate.name, "description": skill.description, "path": folder}
        shown = {"file": path, "content": text, "files": files}
        output.print_json({"skills": [{**about, **shown, **report_json(report, inspector.fail_on)}]})
    else:
        output.block(text)
        if not file and len(files) > 1:
            again = ["skillpm", "show", subject, *(["--skill", name] if name else []), *["-g"] * is_global]
            _print_other_files(folder, [other for other in files if other != path], again)


def _find(subject: str, name: str | None, is_global: bool, fetcher: Fetcher) -> tuple[Inspector, Candidate]:
    """A bare name means the project's skill, else the user's, else a folder."""
    scopes = dict.fromkeys([scope_to_read(is_global), global_scope()])
    inspectors = [Inspector(load_project(scope, console()), fetcher) for scope in scopes]
    if is_bare_name(subject):
        for inspector in inspectors:
            if candidate := inspector.first_named(subject):
                return inspector, candidate
        if not os.path.isdir(subject):
            known = {known for inspector in inspectors for known in inspector.names}
            hint = did_you_mean(subject, known) + "For one that is not installed, give its source."
            raise SkillpmError(f"no skill named {subject!r} is installed", hint)
    source = parse_source(os.path.abspath(subject) if os.path.exists(subject) else subject)
    if source.origin is Origin.FOLDER:
        source = source._replace(url=os.path.abspath(source.url))
    return inspectors[0], next(inspectors[0].offered(source, [name] if name else [], most=1))


def _refuse_if_blocked(candidate: Candidate, report: Report, inspector: Inspector) -> None:
    if blocking := report.blocking(inspector.fail_on):
        print_findings(blocking, err=True)
        flags = " ".join(f"--allow {rule}" for rule in sorted({finding.rule for finding in blocking}))
        is_final = candidate.target.error or "refused" in {finding.rule for finding in blocking}
        hint = (
            "" if is_final else f"To read it all the same, add `{flags}`. Do not give it to an agent unread."
        )
        raise CheckFailed(f"{candidate.name} is blocked, so it is not printed", hint)
    if warnings := [finding for finding in report.findings if not finding.approved]:
        console().warn(f"{candidate.name} has {output.count(len(warnings), 'finding')}; see `skill audit`")


def _print_other_files(folder: Path, files: list[str], again: list[str]) -> None:
    """An agent that is given only this text must be able to reach the rest."""
    output.block("\n---")
    if folder.is_absolute():
        output.line(f"Paths in this skill are relative to {folder}. Its other files:")
    else:
        output.line(f"This skill is not installed. Print its other files with `{shlex.join(again)} FILE`:")
    for path in files[:_FILES_SHOWN]:
        output.line("- ", path)
    if len(files) > _FILES_SHOWN:
        output.line(f"- and {len(files) - _FILES_SHOWN:,} more")
