from rcc.support.text import aligned


def test_columns_line_up_beside_wide_and_combining_letters():
    rows = [["温度", "1"], ["e\u0301", "2"], ["level", "3"]]
    assert aligned(rows) == "温度   1\ne\u0301      2\nlevel  3"
