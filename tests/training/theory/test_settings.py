import pytest

from rcc.errors import InputError
from rcc.training.theory.settings import Theory


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"studies": ["bound"]}, "'bounds', 'curves' or 'sine'"),
        ({"studies": ["sine", "sine"]}, "each study once"),
        ({"bounds": {"rows": [100]}}, "bounds.rows: give at least two sizes"),
        ({"bounds": {"delta": 1}}, "bounds.delta"),
        ({"curves": {"pairs": [100, 100]}}, "curves.pairs: .* larger than the last"),
        ({"sine": {"epoch": 3}}, "sine.epoch: unknown key"),
    ],
)
def test_a_faulty_key_is_named(values, message):
    with pytest.raises(InputError, match=message):
        Theory.parse(values, "params.yaml")
