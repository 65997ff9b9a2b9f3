"""How often each guess of `prepare` is made on real tables: `python -m benchmarks.guesses`.

It reads the tables of the real corpus, and those of `messy` under `RCC_DATA_DIR`. With `--list`
it names each guess, so that the false ones can be counted.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.model_card import header, row
from rcc.data.collections.public import data_folder
from rcc.data.real import BUNDLED_LABELS, read_frame
from rcc.data.tables.screening import are_years, is_time_name
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, collected
from rcc.errors import InputError
from rcc.preparation.missing_codes import without_missing_codes
from rcc.preparation.prepare import prepare
from rcc.preparation.question import Question

ROWS, COLUMNS = 6000, 60
# The guesses that take a column out of the study, or take it for something else.
DISPLACING = ("identifier", "category_codes", "computed_column")
OF_ROWS = ("total_rows", "repeated_rows", "series", "table of counts")
GUESSES = (*DISPLACING, "missing_code", "possible_code", *OF_ROWS)
# Series and panels that have no column of times. The list is model-labelled.
SERIES = """AER.GoldSilver Ecdat.Irates Ecdat.MoneyUS Ecdat.PPP datasets.EuStockMarkets
datasets.Seatbelts fpp2.melsyd fpp2.departures survival.uspop2 drc.germination 047 067 076 129 180
187 192 214 218 228 229 230 234 235 241 248 249 254 321""".split()  # noqa: SIM905


def tables() -> Iterator[tuple[str, pd.DataFrame, set[str]]]:
    """Yield each table's name and rows, and the columns that its labels call amounts."""

    def amounts(labels: pd.DataFrame) -> set[str]:
        return {*labels.x[labels.x_kind == "numeric"], *labels.y[labels.y_kind == "numeric"]}

    for (package, item), labels in pd.read_csv(BUNDLED_LABELS).groupby(["package", "item"]):
        yield f"{package}.{item}", read_frame(package, item), amounts(labels)
    messy = data_folder() / "messy"
    for path, labels in pd.read_csv(messy / "labels.csv").groupby("table"):
        yield Path(path).stem[:3], pd.read_csv(messy / path, nrows=ROWS), amounts(labels)


def main() -> None:
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    against = defaultdict(list)
    count = cross_sections = 0
    for name, frame, amounts in tables():
        count += 1
        table = Table.from_frame(frame.iloc[:ROWS, :COLUMNS])
        with collected():
            # A possible code stops `prepare`, so these are counted first and then vouched for.
            codes = [without_missing_codes(column)[1] for column in table.usable_columns()[0]]
            unsure = [one.columns[0] for one in codes if one and one.kind is Code.POSSIBLE_CODE]
            found["possible_code"] += [(name, column) for column in unsure]
            try:
                prepared = prepare(table, Question(numeric=unsure))
            except InputError:
                found["table of counts"].append((name, ""))
                continue
        has_time = any(c.is_date or is_time_name(c.name) or are_years(c) for c in prepared.measured)
        is_cross_section = not has_time and name not in SERIES
        cross_sections += is_cross_section
        copies = prepared.rows([], prepared.variables).diagnostics if prepared.variables else []
        for one in filter(None, (*prepared.diagnostics, *copies, prepared.row_order)):
            column = next(iter(one.columns), "")
            if column != "rownames":
                found[one.code].append((name, column))
            if is_cross_section if one.code == "series" else column in amounts:
                against[one.code].append((name, column))
    print(f"{count:,} tables, of which {cross_sections} have no time and are no series.\n")
    header("Guess", "Tables", "Times", "Against the labels")
    for code in GUESSES:
        wrong = f"{len(against[code])}" if code in (*DISPLACING, "series") else None
        row(code, f"{len({name for name, _ in found[code]})}", f"{len(found[code])}", wrong)
    if "--list" in sys.argv:
        for code in GUESSES:
            named = [":".join(one) + "!" * (one in against[code]) for one in found[code]]
            print(f"\n{code}: {' '.join(named)}")


if __name__ == "__main__":
    main()
