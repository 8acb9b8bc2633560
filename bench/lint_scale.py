"""Time `skill lint` on a folder of real skills, then on 1,000 to 10,000 skills made from them."""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import tables
from skillpm.authoring.targets import Target, targets_at
from skillpm.skill.model import Kind

LAUNCHER = Path(__file__).with_name("launch.py")


def measure(folder: Path, scratch: Path) -> list[str]:
    report = scratch / "report"
    command = [sys.executable, LAUNCHER, report, sys.executable, "-m", "skillpm", "lint", "--json", folder]
    skills = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["skills"]
    seconds, cpu, peak, _ = map(float, report.read_text().split())
    overlaps = sum(finding["rule"] == "overlap" for skill in skills for finding in skill["findings"])
    times = [tables.seconds(seconds), tables.seconds(cpu), f"{1000 * cpu / len(skills):.1f} ms"]
    return [f"{len(skills):,}", f"{overlaps:,}", *times, tables.memory(peak)]


def make_skills(models: list[Target], numbers: range, scratch: Path) -> None:
    """Each has a real skill's files, a name of its own, and a description of three real sentences."""
    sentences = [part for model in models for part in re.split(r"(?<=[.。])\s+", model.skill.description)]
    for number in numbers:
        chance = random.Random(number)
        model = chance.choice(models)
        original = scratch / "originals" / str(models.index(model))
        if not original.exists():
            shutil.copytree(model.folder, original, symlinks=True, ignore=shutil.ignore_patterns("SKILL.md"))
        folder = scratch / "skills" / f"{model.skill.name[:56]}-{number}"
        shutil.copytree(original, folder, symlinks=True, copy_function=os.link)
        description = json.dumps(" ".join(chance.sample(sentences, 3)), ensure_ascii=False)
        text = f"---\nname: {folder.name}\ndescription: {description}\n---\n{model.skill.body}"
        (folder / "SKILL.md").write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.lint_scale", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds checkouts of skill repositories")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 3000, 10_000])
    arguments = parser.parse_args()
    models = [
        target._replace(tree=None)
        for target in targets_at([arguments.folder])
        if target.skill.kind is Kind.INSTRUCTIONS and not target.skill.problem
        if not any(path.endswith("/SKILL.md") for path in target.tree)
    ]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        rows = [["real", *measure(arguments.folder, scratch)]]
        sizes = sorted(arguments.sizes)
        for made, size in zip([0, *sizes], sizes, strict=False):
            make_skills(models, range(made, size), scratch)
            rows.append(["made", *measure(scratch / "skills", scratch)])
    print(tables.markdown(["set", "skills", "overlaps", "time", "CPU", "CPU a skill", "peak memory"], rows))


main()
