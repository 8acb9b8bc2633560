import sys

import pytest

from skillpm.skill.frontmatter import InvalidYaml, load_yaml
from tests.reliability.bombs import defuse

QUICK = ["links that multiply", "one file 2,000 times", "YAML aliases", "few YAML aliases of a long text"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.parametrize("name", QUICK)
def test_a_bomb_is_refused_under_a_memory_cap(world, name):
    defuse(world, name)


@pytest.mark.parametrize(
    "text",
    [f"a: &a {'x' * 100_000}\nb: &b [*a, *a, *a, *a]\nc: [*b, *b, *b, *b]", "a: &a [*a]", "a: &a {b: [*a]}"],
    ids=["long text", "a list in itself", "a table in itself"],
)
def test_yaml_is_measured_as_its_aliases_expand(text):
    with pytest.raises(InvalidYaml, match="aliases"):
        load_yaml(text)
    assert load_yaml("a: &a [1]\nb: *a") == {"a": [1], "b": [1]}
