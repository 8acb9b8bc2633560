"""The audit beside Cisco's skill-scanner: verdicts, time and peak memory on the same skills.

    python -m bench.audit [--cisco PROGRAM] [--cases FOLDER] [--sample N] [CHECKOUT...]

`--cases` holds `risky/NAME/` and `harmless/NAME/`. The checkouts' skills are taken to be ordinary; identical
ones count once. Each tool gets each set in one fresh process with an empty cache.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench import tables
from skillpm.skill.discovery import discover
from skillpm.skill.folder import FolderListing, read_folder
from skillpm.skill.tree import Tree

_LAUNCH = Path(__file__).with_name("launch.py")
_CISCO_VERDICTS = {"CRITICAL": "block", "HIGH": "block", "MEDIUM": "warn", "LOW": "warn"}


def public_skills(checkouts: Sequence[Path]) -> dict[str, Tree]:
    trees = {}
    for checkout in checkouts:
        listing = FolderListing(checkout)
        for skill in discover(listing).skills:
            tree = listing.tree(skill.path)
            trees.setdefault(tree.digest, (f"{checkout.name}+{skill.path.replace('/', '+')}", tree))
    return dict(trees.values())


def _lay(trees: dict[str, Tree], folder: Path) -> None:
    """Side by side, and without the skills inside a skill, so that both tools count the same ones."""
    for name, tree in trees.items():
        for path, file in tree.items():
            if not path.endswith("/SKILL.md"):
                (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / name / path).write_bytes(file.read())


def _measure(command: Sequence[str | Path], home: Path) -> tuple[str, list[str]]:
    home.mkdir()
    variables = {"PATH": os.environ["PATH"], "HOME": str(home), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    launch = [sys.executable, "-IS", _LAUNCH, home / "report", *command]
    done = subprocess.run(launch, cwd=home, env=variables, capture_output=True, text=True, check=True)
    seconds, cpu_seconds, peak, code = (home / "report").read_text().split()
    if code not in ("0", "1"):
        raise SystemExit(f"{command[0]} failed: {done.stderr[-600:]}")
    return done.stdout, [
        tables.seconds(float(seconds)),
        tables.seconds(float(cpu_seconds)),
        tables.memory(int(peak)),
    ]


def _rows(label: str, trees: dict[str, Tree], cisco: Path | None) -> list[list[object]]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        _lay(trees, root / "skills")
        command = [sys.executable, "-m", "skillpm", "audit", root / "skills", "--json"]
        output, cost = _measure(command, root / "ours")
        skills = json.loads(output)["skills"]
        results = [("skillpm", Counter(skill["verdict"] for skill in skills), cost)]
        for skill in skills:
            if (skill["verdict"] == "block") != (label == "risky cases"):
                print(label, skill["verdict"], Path(skill["path"]).name, file=sys.stderr)
        if cisco:
            report = root / "cisco.json"
            command = [
                cisco.absolute(),
                "scan-all",
                root / "skills",
                "--lenient",
                "--format",
                "json",
                "-o",
                report,
            ]
            _, cost = _measure(command, root / "theirs")
            worst = [result["max_severity"] for result in json.loads(report.read_text())["results"]]
            results.append(
                ("Cisco", Counter(_CISCO_VERDICTS.get(severity, "pass") for severity in worst), cost)
            )
    return [
        [
            label,
            tool,
            counts.total(),
            _share(counts["block"], counts),
            _share(counts["block"] + counts["warn"], counts),
            *cost,
        ]
        for tool, counts, cost in results
    ]


def _share(count: int, counts: Counter[str]) -> str:
    return f"{count} ({count / counts.total():.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="*", type=Path)
    parser.add_argument("--cases", type=Path)
    parser.add_argument("--cisco", type=Path, help="skill-scanner, from cisco-ai-skill-scanner 2.3.2")
    parser.add_argument(
        "--sample", type=int, help="take this many of the checkouts' skills, with a fixed seed"
    )
    options = parser.parse_args()
    rows = []
    for kind in ("risky", "harmless") if options.cases else ():
        trees = {
            path.name: read_folder(path, artifacts=True) for path in sorted((options.cases / kind).iterdir())
        }
        rows += _rows(f"{kind} cases", trees, options.cisco)
    if trees := public_skills(options.checkouts):
        names = random.Random(0).sample(sorted(trees), min(options.sample or len(trees), len(trees)))
        rows += _rows("public skills", {name: trees[name] for name in names}, options.cisco)
    print(
        tables.markdown(
            ["set", "tool", "skills", "blocked", "any finding", "time", "CPU", "peak memory"], rows
        )
    )


if __name__ == "__main__":
    main()
