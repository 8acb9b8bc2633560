import pytest

from tests.support.files import skill_md, skills

BODY = "".join(f"Step {number}.\n" for number in range(1, 10))


@pytest.fixture
def tools(world):
    """A repository of three skills, of which `pdf` is installed for one agent."""
    files = {"skills/pdf/SKILL.md": skill_md("pdf", BODY), "skills/pdf/notes.md": "Notes.\n"}
    repo = world.repo("acme/tools", skills("docx", "xlsx") | files)
    world.run("add", "acme/tools", "--skill", "pdf", "--agent", "universal", "--yes")
    return repo


@pytest.fixture
def pdf(world, tools):
    return world.project / ".agents/skills/pdf"
