"""Whatever is wrong with a table, the answer is right or there is none."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rcc
from rcc.preparation.prepare import prepare
from rcc.preparation.question import Question
from tests.conftest import real_table
from tests.tables import REST_FIRST, TIERS, codes, confounded, shops

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")


def effect(frame, **told):
    return rcc.effect(frame, "dose", "relief", **told)


def prepared(frame, **question):
    return prepare(rcc.Table.from_frame(frame), Question(**question))


def _word(frame, column, rng):
    frame = frame.round(2).astype({column: str})
    frame.loc[rng.integers(len(frame)), column] = rng.choice(["unknwn", "5O", "see note", "n/a"])
    return frame


def _slipped_point(frame, column, rng):
    frame.loc[rng.integers(len(frame)), column] *= rng.choice([100, 1000])
    return frame


def _code(frame, column, rng):
    frame.loc[rng.choice(len(frame), rng.choice([1, 15, 300])), column] = rng.choice([-999, 9999])
    return frame


def _gaps(frame, column, rng):
    return frame.assign(**{column: frame[column].mask(rng.random(len(frame)) < 0.6)})


def _gaps_by_outcome(frame, column, rng):
    hidden = (frame.relief > 0) & (rng.random(len(frame)) < 0.9)
    return frame.assign(age=frame.age.mask(hidden))


def _sorted(frame, column, rng):
    return frame.sort_values(column, ascending=rng.random() < 0.5)


def _extra_columns(frame, column, rng):
    rows = len(frame)
    extra = {
        "pid": rng.permutation(rows),
        "unit": "mg",
        "note": [f"seen {number}" for number in range(rows)],
        f"high_{column}": frame[column] > frame[column].median(),
        f"{column}_doubled": 2 * frame[column],
        "noise": rng.normal(size=rows),
    }
    return frame.assign(**{name: extra[name] for name in rng.permutation(list(extra))[:4]})


def _copies(frame, column, rng):
    return pd.concat([frame] * 3)


SPOILS = [_word, _slipped_point, _code, _gaps, _gaps_by_outcome, _sorted, _extra_columns, _copies]
WAYS = [{"adjust": ["age"]}, {"knowledge": TIERS}, {"knowledge": REST_FIRST}]


@pytest.mark.parametrize("spoil", SPOILS)
@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from(["age", "dose", "relief"]), st.sampled_from(WAYS))
def test_a_spoiled_table_gives_the_effect_or_names_the_cause(spoil, seed, column, told):
    frame = spoil(confounded(seed, 800), column, np.random.default_rng(seed))
    try:
        found = effect(frame, **told)
        refusal = found.reason
    except rcc.InputError as error:
        refusal = str(error)
    if refusal:
        assert spoil in (_word, _slipped_point, _gaps_by_outcome) and "--" in refusal
        assert repr("age" if spoil is _gaps_by_outcome else column) in refusal
    else:
        assert abs(found.effect - 2) < min(np.ptp(found.interval), 0.25)


@pytest.mark.parametrize("told", [*WAYS, {}])
def test_a_word_in_a_confounder_stops_the_run_at_its_cell(told):
    frame = confounded().round(2).astype({"age": str})
    frame.loc[7, "age"] = "unknwn"
    with pytest.raises(rcc.InputError, match=r"'age', row 8: 'unknwn'.*--na"):
        effect(frame, **told)


def test_an_unreadable_column_is_left_out_only_if_nothing_needs_it():
    frame = confounded().assign(shoe=np.random.default_rng(1).normal(40, 3, 1500).round(1))
    frame = frame.astype({"shoe": str})
    frame.loc[3, "shoe"] = "big"
    found = effect(frame, knowledge=TIERS)
    assert found.effect == pytest.approx(2, abs=0.1) and "unreadable_column" in codes(found)
    with pytest.raises(rcc.InputError, match="--exclude"):
        rcc.discover(frame, knowledge=rcc.Knowledge([["age", "shoe"], ["*"]]))
    assert rcc.discover(frame, exclude=["shoe"]).skipped == {"shoe": "you excluded it"}


def test_a_few_numbers_and_words_are_categories():
    rng = np.random.default_rng(0)
    children, dose, noise = rng.integers(4, size=900), *rng.normal(size=(2, 900))
    frame = {"children": np.array(["0", "1", "2", "3+"])[children], "dose": dose + children}
    found = effect(frame | {"relief": 2 * dose + 5 * children + noise}, knowledge=REST_FIRST)
    assert found.effect == pytest.approx(2, abs=0.1) and "mixed_column" in codes(found)


@pytest.mark.parametrize("told", [*WAYS, {}])
def test_a_cause_that_a_threshold_assigns_has_no_overlap(told):
    frame = confounded()
    found = effect(frame.assign(dose=1 * (frame.age > 50)), **told)
    assert found.effect is None and "No overlap" in found.reason and "'age'" in found.reason


def test_many_confounders_are_all_held_fixed():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((1500, 60))).add_prefix("c")
    dose, relief = frame.sum(axis=1).to_numpy() / 4 + rng.normal(size=(2, 1500))
    frame = frame.assign(dose=dose, relief=relief)
    for found in (effect(frame, knowledge=REST_FIRST), effect(frame, adjust=list(frame)[:60])):
        assert len(found.adjusted_for) == 60 and abs(found.effect) < 0.07


def test_gaps_are_never_filled_in():
    frame = confounded()
    frame.loc[np.random.default_rng(1).random(1500) < 0.6, "age"] = np.nan
    found = effect(frame, adjust=["age"])
    assert found.effect == effect(frame.dropna(), adjust=["age"]).effect
    assert found.effect == pytest.approx(2, abs=0.1) and codes(found) == ["many_incomplete_rows"]


def test_codes_for_missing_values_are_gaps_by_every_route(parabola):
    frame = confounded()
    frame.loc[:14, "dose"] = -999
    found = effect(frame, adjust=["age"])
    assert found.effect == effect(frame[15:], adjust=["age"]).effect
    assert found.diagnostics[0].to_dict() == {
        "code": "missing_code",
        "columns": ["dose"],
        "message": found.warnings[0],
        "option": "--numeric",
    }
    assert abs(effect(frame, adjust=["age"], numeric=["dose"]).effect) < 0.1
    x, y = np.r_[parabola[0], [-999] * 9], np.r_[parabola[1], [1] * 9]
    scores = [rcc.infer(x, y).score, rcc.infer_all([(x, y)])[0].score]
    assert scores == [rcc.infer(*parabola).score] * 2 != [rcc.infer(x, y, numeric=["x"]).score] * 2


@pytest.mark.parametrize("name", ["shop", "shop_id", "branchNo", "laden"])
def test_codes_of_categories_are_categories_in_every_command(name):
    frame = shops(count=12, rows=600).rename(columns={"shop": name})
    found = rcc.effect(frame, name, "sales", adjust=[])
    assert found.effect is None and len(found.levels) == 11 and codes(found) == ["category_codes"]
    assert rcc.effect(frame, "price", "sales", adjust=[name]).effect == pytest.approx(-1, abs=0.15)
    (driver,) = (one for one in rcc.report(frame, "sales").drivers if one.column == name)
    assert driver.estimate.effect is None and driver.estimate.raw is None
    assert rcc.effect(frame, name, "sales", adjust=[], numeric=[name]).effect is not None


def test_years_of_school_are_an_amount():
    rng = np.random.default_rng(0)
    school = rng.integers(1, 19, 800)
    frame = {"school": school, "wage": school / 2 + rng.normal(size=800)}
    assert rcc.effect(frame, "school", "wage").effect == pytest.approx(0.5, abs=0.02)


def test_whole_numbers_that_never_repeat_are_left_out_in_any_order():
    frame = real_table("survival", "rotterdam")
    for rows in (frame, frame.sort_values("pid"), frame.sort_values("age")):
        found = prepared(rows.rename(columns={"pid": "patnr"}), outcome="death")
        assert [column.name for column in found.identifiers][-1] == "patnr"
    assert "pid" not in [column.name for column in prepared(frame).variables]


@pytest.mark.parametrize("name", ["Freq", "Anzahl"])
def test_a_table_of_counts_is_refused_until_they_are_named(name, cli, tmp_path):
    frame = (
        real_table("datasets", "Titanic").drop(columns="rownames").rename(columns={"Freq": name})
    )
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    for command, *flags in [
        ("report", "--target", "Survived"),
        ("predict", "--target", "Survived"),
        ("effect", "--columns", "Sex", "Survived"),
    ]:
        code, _, error = cli(command, path, *flags)
        assert code == 2 and "--counts" in error and name in error
        assert cli(command, path, *flags, "--counts", name)[0] == 0
    found = rcc.effect(frame, "Sex", "Survived", adjust=[], counts=name)
    assert found.rows == 2201 and found.effect == pytest.approx(367 / 1731 - 344 / 470)
    assert rcc.discover(frame, counts=name).rows == 2201


def test_counts_give_the_answer_of_the_rows_that_they_stand_for():
    rng = np.random.default_rng(0)
    x = rng.integers(30, size=3000)
    cases = pd.DataFrame({"x": x, "y": rng.poisson(1 + x / 3)})
    counted = cases.value_counts().reset_index()
    found = rcc.infer(counted.x, counted.y, counts=counted["count"])
    assert (found.rows, found.score) == (3000, rcc.infer(cases.x, cases.y).score)
    for counts, message in (
        (-counted["count"], "is no count"),
        (counted["count"] / 2, "--weights"),
    ):
        with pytest.raises(rcc.InputError, match=message):
            rcc.infer(counted.x, counted.y, counts=counts)


def _admissions():
    return real_table("datasets", "UCBAdmissions")


@pytest.mark.parametrize("name", ["rownames", "", "line"])
def test_a_counted_row_has_no_identity_and_its_share_is_no_variable(name):
    frame = real_table("datasets", "Titanic").rename(columns={"rownames": name})
    frame["pct"] = (100 * frame.Freq / frame.Freq.sum()).round(2)
    found = prepared(frame, counts="Freq")
    assert [column.name for column in found.variables] == ["Class", "Sex", "Age", "Survived"]
    assert not found.identifiers and not found.auxiliary


def test_a_measured_column_is_no_code_for_being_counted():
    rng = np.random.default_rng(0)
    frame = {"n": rng.integers(20, 60, 40), "risk": rng.normal(size=40), "on": [0, 1] * 20}
    frame["score"] = rng.permutation(np.r_[1:31, 1:11])
    assert not prepared(frame, counts="n").diagnostics


def test_counts_past_the_limit_keep_their_proportions(monkeypatch):
    monkeypatch.setattr("rcc.data.tables.table._MOST_CASES", 5000)
    frame = _admissions().assign(Freq=lambda rows: rows.Freq * 10_000)
    found = rcc.effect(frame, "Gender", "Admit", adjust=[], counts="Freq")
    assert abs(found.effect) == pytest.approx(1198 / 2691 - 557 / 1835, abs=0.003)
    assert "thinned_counts" in codes(found)


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda rows: rows, {"exclude": ["Type"]}),
        (lambda rows: rows.rename(columns={"Freq": "Anzahl"}), {"exclude": ["Type"]}),
        (lambda rows: rows.drop(columns="Type"), {}),
        (lambda rows: rows.assign(Freq=rows.Freq.mask(rows.index == 3)), {}),
        (lambda rows: rows.assign(part=(100 * rows.Freq / 1681).round(1)), {}),
        (lambda rows: rows.assign(pct=rows.Freq / rows.groupby("Type").Freq.transform("sum")), {}),
    ],
)
def test_an_imperfect_table_of_counts_is_refused_too(spoil, told):
    with pytest.raises(rcc.InputError, match="--counts"):
        rcc.effect(spoil(real_table("MASS", "housing")), "Cont", "Sat", **told)


@pytest.mark.parametrize(
    ("table", "flag"), [("MASS.minn38", "'f'.*--counts"), ("HistData.PearsonLee", "--weights")]
)
def test_published_tables_of_counts_are_refused(table, flag):
    with pytest.raises(rcc.InputError, match=flag):
        rcc.discover(real_table(*table.split(".")))


@pytest.mark.parametrize("label", ["Total", "{} Total", "Subtotal {}", "All"])
def test_subtotals_are_no_cases(label, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.gamma(9, size=(200, 2)).round(2), columns=["dose", "relief"])
    frame.insert(0, "town", np.repeat([*"abcdefgh"], 25))
    sums = frame.groupby("town", as_index=False).sum()
    whole = pd.concat([sums.assign(town=sums.town.map(label.format)), frame])
    whole.to_csv(tmp_path / "t.csv", index=False)
    for table in (whole, tmp_path / "t.csv"):
        found = effect(table, adjust=[])
        assert found.effect == pytest.approx(effect(frame, adjust=[]).effect)
        assert codes(found) == ["total_rows"]


def test_an_unlabelled_total_is_left_out_wherever_it_stands():
    frame = confounded(rows=300) + 20
    frame.loc["Total"] = frame.sum()
    found = prepared(frame.sample(frac=1, random_state=0))
    assert found.table.rows == 300 and [one.code for one in found.diagnostics] == ["total_rows"]


def test_the_margins_of_a_table_of_counts_are_no_cases():
    frame = _admissions()
    margins = frame.groupby(["Admit", "Gender"], as_index=False).Freq.sum().assign(Dept="Total")
    assert prepared(pd.concat([frame, margins]), counts="Freq").table.rows == 4526


def test_a_category_called_total_stays():
    frame = confounded().assign(operation=["Total", "Partial"] * 750, visit=[1, 1, 2, 2] * 375)
    assert prepared(frame).table.rows == 1500


def test_an_unknown_category_of_a_confounder_is_a_gap():
    rng = np.random.default_rng(0)
    band, (dose, noise) = rng.integers(3, size=2000), rng.normal(size=(2, 2000))
    age = np.where(rng.random(2000) < 0.3, "Unknown", np.array(["young", "mid", "old"])[band])
    frame = {"age": age, "dose": dose + band, "relief": 2 * (dose + band) + 4 * band + noise}
    for told in WAYS:
        found = effect(frame, **told)
        assert found.effect == pytest.approx(2, abs=0.08) and "unknown_category" in codes(found)
    assert effect(frame, adjust=["age"], categorical=["age"]).rows == 2000


def test_a_code_that_may_be_real_stops_the_run_until_the_user_says():
    frame = confounded().assign(ward=[0, 1] * 750)
    frame.loc[:99, "age"] = 0
    with pytest.raises(rcc.InputError, match=r"'age' is 0 in 100 rows.*--na age=0;.*--numeric"):
        effect(frame, adjust=["age"])
    found = effect(rcc.Table.from_frame(frame, na=["age=0"]), adjust=["age", "ward"])
    assert found.rows == 1400 and found.effect == pytest.approx(2, abs=0.1)
    assert effect(frame, adjust=["age"], numeric=["age"]).rows == effect(frame, adjust=[]).rows
    assert rcc.infer(list(frame.age), list(frame.dose)).doubt.code == "possible_code"


def test_a_link_of_unknown_direction_has_no_sign_from_a_collider():
    assert {edge.sign for edge in rcc.discover(confounded()).edges} == {1}


def test_a_count_that_is_the_outcome_of_an_experiment_is_no_table_of_counts():
    grid = pd.MultiIndex.from_product([range(6), [*"abcdef"]], names=["dose", "field"])
    frame = grid.to_frame(index=False).assign(count=np.random.default_rng(0).poisson(50, 36))
    assert rcc.effect(frame, "dose", "count").effect is not None


def _answers(frame):
    found = [
        effect(frame),
        rcc.discover(frame),
        rcc.infer(frame.dose, frame.relief, adjust=frame[["age", "visits"]]),
    ]
    return json.loads(
        json.dumps([one.to_dict() for one in found]), parse_float=lambda text: round(float(text), 6)
    )


@pytest.mark.parametrize("column", ["age", "dose", "relief", "visits", "town", "id"])
def test_sorting_a_cross_section_changes_no_answer(column):
    rng, frame = np.random.default_rng(0), confounded(rows=400).round({"age": 0})
    frame = frame.assign(
        visits=rng.poisson(frame.age / 10),
        town=np.where(frame.age + rng.normal(0, 10, 400) > 50, "Ely", "Rye"),
        id=rng.permutation(400),
    )
    assert _answers(frame.sort_values(column)) == _answers(frame)


def test_stacked_experiments_give_the_same_graph_in_any_order(public_data):
    frame = pd.read_csv(public_data / "tables/sachs.csv")
    saved, shuffled = rcc.discover(frame), rcc.discover(frame.sample(frac=1, random_state=0))
    assert saved.edges == shuffled.edges != []


def test_births_sorted_by_age_give_the_effect_of_shuffled_ones():
    frame = real_table("openintro", "ncbirths")
    told = {"knowledge": rcc.Knowledge([["mage", "whitemom", "marital"], ["habit"], ["*"]])}
    saved, shuffled = (
        rcc.effect(rows, "habit", "weight", **told)
        for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    assert saved.interval == pytest.approx(shuffled.interval) and saved.effect < -0.2


@pytest.mark.parametrize(
    ("table", "is_series"),
    [
        ("wooldridge.card", False),
        ("AER.ResumeNames", False),
        ("ggplot2.diamonds", False),
        ("openintro.ncbirths", False),
        ("datasets.EuStockMarkets", True),
        ("ggplot2.economics", True),
        ("datasets.airquality", True),
    ],
)
def test_only_series_look_like_series(table, is_series):
    order = prepared(real_table(*table.split("."))).row_order
    assert (order is not None and order.code == "series") == is_series


def test_a_series_is_warned_of_once_by_its_class_and_not_when_its_time_is_named():
    walks = np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=0)
    frame = pd.DataFrame(walks, columns=[*"abcd"]).assign(day=range(300))
    with pytest.warns(rcc.DependentRowsWarning) as caught:
        found = rcc.report(frame, "a")
    assert [one.message.diagnostic.code for one in caught].count("series") == 1
    assert codes(found).count("series") == 1 and caught[0].filename == __file__
    with warnings.catch_warnings(action="error", category=rcc.DependentRowsWarning):
        rcc.report(frame, "a", time="day")


def test_values_too_large_to_square_get_one_message():
    with pytest.raises(rcc.InputError, match=r"'relief' has values beyond.*Rescale"):
        rcc.report(confounded() * [1, 1, 1e299], "relief")


def test_running_out_of_memory_gets_one_message(cli, tmp_path, monkeypatch):
    confounded().to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr("rcc.inference.graph.discovery.search", lambda *_: np.empty(2**58))
    code, _, error = cli("graph", tmp_path / "t.csv")
    assert code == 2 and error.count("\n") == 1 and "not enough memory" in error


def test_a_sample_of_many_equal_rows_keeps_their_proportions():
    found = prepared(_admissions().assign(Freq=lambda rows: rows.Freq * 20), counts="Freq")
    shares = np.bincount(found.table.lines[found.sample])[1:] / len(found.sample)
    assert shares == pytest.approx(_admissions().Freq.to_numpy() / 4526, abs=0.015)


def test_a_pair_with_times_and_no_rows_is_refused():
    with pytest.raises(rcc.InputError, match="0 complete rows"):
        rcc.infer([], [], time=[])
