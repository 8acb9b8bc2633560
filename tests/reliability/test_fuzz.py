import pytest

from tests.reliability.fuzzing import FORMATS, inputs, is_accepted
from tests.support.files import as_bytes


@pytest.mark.parametrize("name", FORMATS)
def test_damaged_input_is_read_or_refused_with_a_clear_error(tmp_path, name):
    assert all(is_accepted(name, as_bytes(sample), tmp_path) for sample in FORMATS[name].samples)
    assert any([is_accepted(name, data, tmp_path) for data in inputs(name, 200)])  # noqa: C419
