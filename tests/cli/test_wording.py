"""What a person is told: it must be true, and lead somewhere."""

from tests.support.files import read_files, skills


def test_answering_no_is_not_an_interruption(world):
    world.repo("acme/tools", skills("pdf"))
    world.monkeypatch.setattr("skillpm.cli.output.is_interactive", lambda: True)
    before = read_files(world.project)
    err = world.run("add", "acme/tools", "--agent", "universal", stdin="n\n", code=1).err
    assert err.endswith("Nothing was changed.\n")
    assert read_files(world.project) == before
