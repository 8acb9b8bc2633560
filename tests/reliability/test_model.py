from collections import Counter

from tests.reliability.model import explore


def test_random_commands_and_edits_agree_with_the_model(world):
    counts = Counter()
    explore(world, counts, projects=5, steps=25)
    assert counts["commands"] > 20 and counts["edits"]


def test_a_comment_inside_an_entry_outlives_it(stage):
    manifest = stage.cloned["skills.toml"].replace(
        b"[skills.alpha]\n", b"[skills.alpha]\n# Ask Legal first.\n"
    )
    project = stage.new_project(stage.cloned | {"skills.toml": manifest})
    stage.world.run("remove", "alpha", "-y")
    assert "# Ask Legal first." in (project / "skills.toml").read_text()
