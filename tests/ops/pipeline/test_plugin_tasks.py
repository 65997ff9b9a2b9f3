import pytest

from rcc import catalog, extend
from rcc.errors import InputError


def test_an_incomplete_task_is_refused_when_it_is_declared():
    with pytest.raises(InputError, match=r"'half' is incomplete: it lacks answer, embed, .*read,"):

        @extend.task("half", model="learner")
        class Half(extend.Task):
            metric = "accuracy"

    assert "half" not in catalog.TASKS
