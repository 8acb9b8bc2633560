"""Time skillpm beside skills, dotagents and apm on real repositories, over a 40 ms, 50 Mbit/s link."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bench import outdated, provision, tables
from bench.jobs import JOBS, run_job
from bench.machine import Network, RunFailed, network_to
from bench.tools import Apm, Dotagents, Skillpm, Skills, Tool
from bench.upstream import clone_missing
from tests.support.githost import GitHost, Link

TOOLS = {tool.name: tool for tool in (Skillpm, Skills, Dotagents, Apm)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    jobs = [*JOBS, "outdated"]
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--repeats", type=int, default=7, help="runs of each tool on each job (default: 7)")
    parser.add_argument(
        "--budget",
        type=float,
        default=6,
        metavar="SECONDS",
        help="stop repeating a tool on a job once its runs have taken this long (default: 6)",
    )
    parser.add_argument(
        "--repositories",
        type=Path,
        metavar="FOLDER",
        help="holds bare repositories as OWNER/REPO.git (default: clone them from GitHub once)",
    )
    parser.add_argument("--server", metavar="URL", help="a host that serves that folder and /_stats")
    parser.add_argument("--peers", type=Path, default=provision.WORK, metavar="FOLDER", help="for the peers")
    provision.add_skill_option(parser)
    return parser.parse_args()


def ready_tool(name: str, arguments: argparse.Namespace, scratch: Path, network: Network) -> Tool:
    if name == "skillpm":
        program = arguments.skill
    elif name == "apm":
        program = provision.install_apm(arguments.peers.absolute())
    else:
        program = provision.install_node_peers(arguments.peers.absolute()) / name
    tool = TOOLS[name](program, scratch, network)
    # The first start fills the caches of compiled code that a user's machine already has.
    machine = tool.new_machine()
    machine.run(machine.new_project(), [program, "--version"])
    return tool


def compare(
    jobs: Sequence[str], tools: list[Tool], root: Path, repeats: int, budget: float
) -> tables.Results:
    """The tools take turns, and a different one goes first in each round."""
    results = {job: {tool.name: tables.Series() for tool in tools} for job in jobs}
    for job in jobs:
        for turn in range(repeats):
            for tool in tools[turn % len(tools) :] + tools[: turn % len(tools)]:
                series = results[job][tool.name]
                if series.failure or sum(run.seconds for run in series.runs) > budget:
                    continue
                try:
                    series.runs.append(run_job(JOBS[job], tool, root))
                    print(f"{job}: {tool.name} {tables.seconds(series.runs[-1].seconds)}", file=sys.stderr)
                except RunFailed as failure:
                    series.failure = str(failure)
                    print(f"{job}: {tool.name} failed: {failure}", file=sys.stderr)
    return results


def report_comparison(jobs: Sequence[str], arguments: argparse.Namespace) -> bool:
    """Whether every run counted."""
    root = (arguments.repositories or provision.WORK / "repositories").absolute()
    repositories = sorted({repository for job in jobs for repository in JOBS[job].repositories})
    if not arguments.repositories:
        clone_missing(root, repositories)
    if missing := [name for name in repositories if not (root / f"{name}.git").is_dir()]:
        sys.exit(f"{root} lacks {', '.join(f'{name}.git' for name in missing)}")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host = arguments.server or stack.enter_context(GitHost(root, link=Link())).url
        network = stack.enter_context(network_to(host))
        tools = [ready_tool(name, arguments, scratch, network) for name in arguments.tools]
        results = compare(jobs, tools, root, arguments.repeats, arguments.budget)
    print(tables.comparison(results, arguments.tools), tables.details(results), sep="\n")
    for tool in tools:
        for source, rules in tool.approved.items() if isinstance(tool, Skillpm) else ():
            if rules:
                print(f"skillpm was given `--allow` for {', '.join(rules)} on {source}.\n")
    return not any(series.failure for by_tool in results.values() for series in by_tool.values())


def main() -> None:
    arguments = parse_arguments()
    if "skillpm" in arguments.tools:
        arguments.skill = arguments.skill or provision.install_skillpm()
    jobs = [job for job in JOBS if job in arguments.jobs]
    counted = not jobs or report_comparison(jobs, arguments)
    if "outdated" in arguments.jobs and "skillpm" in arguments.tools:
        print(outdated.compare(arguments.skill, arguments.repeats))
    sys.exit(0 if counted else "Some runs failed; see above.")


main()
