"""The scheduled job of docs/ci.md, run as it is written, with a `gh` that only takes notes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.lifecycle.steps import revise
from tests.support.files import Executable, write_files
from tests.support.world import git

PAGE = Path(__file__).parents[2] / "docs/ci.md"


@pytest.mark.skipif(sys.platform != "linux", reason="the job is for a Linux runner")
@pytest.mark.parametrize("commits_skills", [False, True])
def test_the_scheduled_update_opens_a_reviewable_change(world, tools, commits_skills):
    workflow = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL)[1])
    programs = {
        "skillpm": Executable(f'#!/bin/sh\nexec "{sys.executable}" -m skillpm "$@"\n'),
        "gh": Executable('#!/bin/sh\necho "$1 $2" >> "$RUNNER_TEMP/asked"\n'),
    }
    runner, origin = write_files(world.root / "runner", programs), world.root / "origin.git"
    git(world.root, "init", "-q", "--bare", origin)
    git(world.project, "init", "-q")
    git(world.project, "remote", "add", "origin", origin)
    git(world.project, "add", "skills.toml", "skills.lock", *[".agents"] * commits_skills)
    git(world.project, "commit", "-qm", "Start")
    git(world.project, "clean", "-qfdx")

    def run_job():
        script = workflow["jobs"]["update"]["steps"][-1]["run"]
        variables = {**os.environ, "RUNNER_TEMP": str(runner), "PATH": f"{runner}:{os.environ['PATH']}"}
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=world.project, env=variables, check=True
        )

    run_job()
    assert not (runner / "asked").exists()
    revise(tools, message="Spell out a step")
    tools.commit({"skills/pdf/more.md": "More.\n"})
    run_job()
    assert (runner / "asked").read_text() == "pr list\npr create\n"
    assert all(text in (runner / "report.md").read_text() for text in ("Spell out a step", "    +Step one."))
    skill_files = [".agents/skills/pdf/SKILL.md", ".agents/skills/pdf/more.md"] * commits_skills
    changed = git(origin, "show", "--name-only", "--format=", "update-skills")
    assert changed.split() == [*skill_files, "skills.lock"]
