import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from matplotlib.figure import Figure

from rcc.diagnostics import Code, collected, remark
from rcc.errors import InputWarning
from rcc.support.drawing import render

NAME = r"$\unknown$ 体重"


def draw():
    figure = Figure((2, 1))
    axes = figure.add_subplot(title=NAME, xscale="log")
    axes.barh([NAME, "b"], [1, 2], label=NAME)
    axes.legend()
    return figure


def test_threads_draw_what_one_draws_and_leave_the_settings_alone():
    alone = render(draw, "svg")
    assert alone.decode().count(f">{NAME}<") == 3
    assert b">$\\mathdefault" not in alone
    before = dict(matplotlib.rcParams.copy()), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: render(draw, "svg"), range(6))) == {alone}
    assert (dict(matplotlib.rcParams.copy()), warnings.filters) == before


def test_what_the_caller_sets_during_a_drawing_stays_set():
    def meanwhile():
        matplotlib.rcParams["lines.linewidth"] = 7
        warnings.filterwarnings("ignore", "mine")
        return draw()

    with matplotlib.rc_context():
        render(meanwhile, "svg")
        assert matplotlib.rcParams["lines.linewidth"] == 7
    assert warnings.filters[0][1].pattern == "mine"


def test_quiet_in_one_thread_does_not_silence_another():
    with pytest.warns(InputWarning) as seen, ThreadPoolExecutor(1) as pool:
        with collected():
            remark(Code.NOTICE.of(detail="dropped"))
            pool.submit(remark, Code.NOTICE.of(detail="other thread")).result()
        remark(Code.NOTICE.of(detail="afterwards"))
    assert [str(warning.message) for warning in seen] == ["other thread", "afterwards"]
