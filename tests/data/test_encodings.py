import argparse

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.cli.flags import add_reading, read_options
from rcc.data.collections.reading import is_collection, read_pairs
from rcc.data.options import ReadOptions
from rcc.data.sources import decode
from rcc.errors import InputError

BODY = "1.5,2\n3,4\n"
LONG_BODY = BODY * 10_000
MANY_PAIRS = "SampleID,A,B\n" + "".join(f"p{i},{'1 2 ' * 500},{'3 4 ' * 500}\n" for i in range(40))


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_unicode_text_is_decoded_exactly(text, encoding):
    assert decode(("x" + text).encode(encoding)) == "x" + text


@pytest.mark.parametrize("name", ["Größe", "°C", "µg/m³", "€", "população", "määrä", "“Maß”", "é"])
def test_windows_1252_needs_no_option(read, name):
    assert read(f"{name},y\n{BODY}".encode("cp1252")).names == [name, "y"]


@pytest.mark.parametrize("body", [BODY, LONG_BODY], ids=["short", "long"])
@pytest.mark.parametrize(
    ("name", "encoding"), [("вес", "cp1251"), ("ηλικία", "cp1253"), ("身長", "cp932")]
)
def test_another_alphabet_needs_the_option(read, name, encoding, body):
    content = f"{name},y\n{body}".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding=encoding).names == [name, "y"]


@pytest.mark.parametrize("name", ["höhe", "oraș", "€", "вес", "身長"])
@pytest.mark.parametrize("stray", [b"\xff", b"\xa0", b"\xe9"])
def test_a_stray_byte_never_garbles_the_names(read, name, stray):
    with pytest.raises(InputError, match="--encoding"):
        read(f"{name},y\n{LONG_BODY}".encode() + stray + BODY.encode())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_pairs_file_whose_first_accent_comes_late(tmp_path, encoding):
    path = tmp_path / "pairs.csv"
    path.write_bytes((MANY_PAIRS + "café,1 2,3 4\n").encode(encoding))
    assert read_pairs(path).ids[-2:] == ["p39", "café"]


def test_the_flag_reaches_a_pairs_file(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_bytes("SampleID,A,B\nвес,1 2,3 4\n".encode("cp1251"))
    add_reading(parser := argparse.ArgumentParser())
    options = read_options(parser.parse_args(["--encoding", "cp1251"]))
    assert is_collection(path, options)
    assert read_pairs(path, options).ids == ["вес"]


def test_a_wrong_or_unknown_encoding(read):
    with pytest.raises(InputError, match="--encoding"):
        read(f"é,y\n{BODY}".encode("cp1252"), encoding="utf-8")
    for name in ("klingon", "zip"):
        with pytest.raises(InputError, match=f"--encoding.*{name}"):
            ReadOptions(encoding=name)
