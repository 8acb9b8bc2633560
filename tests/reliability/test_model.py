from collections import Counter

from tests.reliability.model import explore


def test_random_commands_and_edits_agree_with_the_model(world):
    counts = Counter()
    explore(world, counts, projects=5, steps=25)
    assert counts["commands"] > 20 and counts["edits"]
