"""`skill outdated` over 20 sources against 1, on generated repositories behind the modelled link."""

import json
import tempfile
from pathlib import Path

from bench import tables
from bench.machine import Machine, RunFailed, network_to
from bench.upstream import commit
from tests.support.files import skill_md
from tests.support.githost import GitHost, Link

COUNTS = (1, 20)


def compare(program: Path, repeats: int) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with GitHost(root, link=Link()) as host, network_to(host.url) as network:
            _publish(root, "Say hello.\n")
            projects = {}
            for count in COUNTS:
                machine = Machine(root, network)
                projects[count] = machine, machine.new_project()
                sources = [f"team/source-{number}" for number in range(count)]
                machine.run(projects[count][1], [program, "add", *sources, "--yes"])
            for changed, case in enumerate(("nothing has changed", "every skill has changed")):
                series = {count: tables.Series() for count in COUNTS}
                for turn in range(repeats):
                    if changed:
                        _publish(root, f"Say hello, take {turn}.\n")
                    for count, (machine, project) in projects.items():
                        run = machine.run(project, [program, "outdated", "--json"], codes=(0, 1))
                        found = sum(skill["outdated"] for skill in json.loads(run.output)["skills"])
                        if found != count * changed:
                            raise RunFailed(f"{found} of {count} skills are outdated when {case}")
                        series[count].runs.append(run)
                one, many = (series[count].median() for count in COUNTS)
                rows.append([case, tables.seconds(one), tables.seconds(many), f"{many / one:.1f}x"])
    return tables.markdown(["`outdated` when", "1 source", "20 sources", "ratio"], rows)


def _publish(root: Path, body: str) -> None:
    for number in range(max(COUNTS)):
        name = f"greet-{number}"
        commit(
            root / "team" / f"source-{number}.git", {f"skills/{name}/SKILL.md": skill_md(name, body).encode()}
        )
