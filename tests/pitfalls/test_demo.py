import subprocess
import sys
from pathlib import Path

from tests.support.files import read_files

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_demo_ends_well_and_writes_nothing_of_the_users(world):
    before = read_files(world.root)
    done = subprocess.run(
        [sys.executable, EXAMPLES / "demo.py"], cwd=world.project, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "helper is blocked" in done.stderr
    assert "same on both machines" in done.stdout
    assert read_files(world.root) == before


def test_the_blocked_example_is_not_offered_as_a_skill(world):
    listed = world.run("add", EXAMPLES, "--list", "--json").json
    assert {skill["name"] for skill in listed["skills"]} == {p.name for p in (EXAMPLES / "skills").iterdir()}
    assert listed["passed_over"] == []
