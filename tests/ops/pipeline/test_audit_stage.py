import pytest

from rcc.ops.pipeline.stages.audit import _told
from rcc.training.audit.audit import Audit


@pytest.mark.parametrize(
    ("checks", "is_alarming"),
    [
        (["marginals", "distinct_values", "variable_types"], False),
        (["marginals", "duplicates"], True),
    ],
)
def test_only_a_leak_that_real_tables_lack_is_called_a_failure(checks, is_alarming):
    leaks = [{"check": check, "leak": True, "message": f"Found {check}."} for check in checks]
    told = _told("Real pairs", Audit({"train": 200}, 200, leaks, None))
    assert ("fail" in told) == is_alarming
    assert all(leak["message"] in told for leak in leaks)
