import pytest

from tests.reliability.fuzzing import FORMATS, inputs, is_accepted
from tests.support.files import as_bytes


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_input_is_read_or_refused_with_a_clear_error(tmp_path, name):
    assert all(is_accepted(name, as_bytes(sample), tmp_path) for sample in FORMATS[name].samples)
    assert any([is_accepted(name, data, tmp_path) for data in inputs(name, 200)])  # noqa: C419


def test_a_manifest_that_can_be_read_and_not_edited_is_refused(tmp_path):
    assert not is_accepted("manifest", b'skills = {a = {source = "a/b", ref \n= "main"}}\n', tmp_path)
