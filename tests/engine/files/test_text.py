from contextlib import suppress
from pathlib import Path

import pytest

from evalledger.engine import InputError
from evalledger.engine.files.text import Decoded, EncodingError, decode, is_text_encoding, read_text

PATH = Path("a.csv")
BOM = "\ufeff"
WESTERN = "id,question\n1,Is the café “open”? It costs €5…\n"


@pytest.mark.parametrize(
    ("mark", "codec", "name"),
    [
        ("", "utf-8", "UTF-8"),
        (BOM, "utf-8", "UTF-8"),
        (BOM, "utf-16-le", "UTF-16"),
        (BOM, "utf-16-be", "UTF-16"),
        ("", "utf-16-le", "UTF-16LE"),
        ("", "utf-16-be", "UTF-16BE"),
        (BOM, "utf-32-le", "UTF-32"),
        (BOM, "utf-32-be", "UTF-32"),
        ("", "cp1252", "Windows-1252"),
    ],
)
def test_text_reads_the_same_in_each_encoding_that_windows_saves(mark, codec, name):
    data = (mark + WESTERN.replace("\n", "\r\n")).encode(codec)
    assert decode(PATH, data) == Decoded(WESTERN, name)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a",
        "é",
        "id,q\n1,😀\n",
        "id,q\n1,日本語\n",
        "id,q\n1,\x1b[31mred\x1b[0m\n",
        "id,q\n" + "1,plain words\n" * 50 + "2,\x1b[0m\n",
        "id,q\n1,a\0b\n",
        "id,q\n" + "1,plain words\n" * 50 + "2,café\0\n",
        "BMI,Größe\n22,180\n",
        "id,q\n1,+AGE- ~{<:Ky~}\n",
        "id,q\n1,<meta charset=windows-1252>\n",
        "id,q\n1,<meta charset=windows-1252> café\n",
    ],
    ids=lambda text: ascii(text[-20:]),
)
def test_utf8_is_not_taken_for_anything_else(text):
    assert decode(PATH, text.encode()) == Decoded(text, "UTF-8")


@pytest.mark.parametrize("text", ["é", "café", "€5\n", "ÄÖÜ ß\n", "1,\x1b[31mcafé\x1b[0m\n"])
def test_a_tiny_file_in_windows_1252_is_read(text):
    assert decode(PATH, text.encode("cp1252")) == Decoded(text, "Windows-1252")


@pytest.mark.parametrize("column", ["BMI", "MZ", "ID3", "OTTO", "PAR1", "8BPS"])
def test_a_first_column_that_is_named_like_a_binary_format_is_text(column):
    text = f"{column},Größe\n22,180\n"
    assert decode(PATH, text.encode("cp1252")) == Decoded(text, "Windows-1252")


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_an_accent_that_comes_a_megabyte_in_decides_the_encoding(codec):
    text = "1,plain words\n" * 75_000 + "2,café\n"
    assert decode(PATH, text.encode(codec)).text.endswith("2,café\n")


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b"q\ncaf\xc3\xa9\ncaf\xe9\n", 3),
        (b"q\ncaf\xe9\ncaf\xc3\xa9\n", 2),
        (b"q\n\xc2\xa35\ncaf\xe9\n", 3),
        (b"q\nit\xe2\x80\x99s\ncaf\xe9\n", 3),
        (b"\xef\xbb\xbfq\nx\n\xe9\n", 3),
        *((f"q\n{text}\n".encode() + b"caf\xe9\n", 3) for text in ("Мой", "你好", "😀")),
    ],
)
def test_a_file_of_mixed_encodings_is_refused_with_its_line(data, line):
    with pytest.raises(InputError, match=f"a.csv:{line}: this is not text in one encoding"):
        decode(PATH, data)


@pytest.mark.parametrize("data", [bytes(100), bytes(range(256)), b"\x89PNG\r\n\x1a\n" + bytes(8)])
def test_a_binary_file_is_refused(data):
    with pytest.raises(InputError, match=r"this is not (a )?text"):
        decode(PATH, data)


def test_a_few_nuls_are_text_and_more_are_not():
    assert decode(PATH, b"a word\0" * 16).text == "a word\0" * 16
    with pytest.raises(InputError, match="this is not a text file"):
        decode(PATH, b"a word\0" * 17)


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("id,q\n" + "1,123 + 456\n2,7 + 89\n" * 20, "utf-16-le"),
        ("id,question\n1,café a\0b\n", "utf-8"),
        ("question,answer\ncafé is why a \0,x\na 42 a cat,x\n", "utf-8"),
        ("{{q}}\n", "utf-16-le"),
    ],
    ids=["digits", "nul", "nul after a space", "short"],
)
def test_a_file_that_misleads_detection_is_never_garbled_and_reads_once_its_encoding_is_named(
    text, codec
):
    with suppress(EncodingError):
        assert decode(PATH, text.encode(codec)).text == text
    assert decode(PATH, text.encode(codec), codec).text == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"a\r\nb\r\n", "a\nb\n"),
        (b"a\rb\r", "a\nb\n"),
        (b"a\rb\n", "a\rb\n"),
        (b"a\r\n\x1a", "a\n"),
        (b"\xef\xbb\xbf\xef\xbb\xbfa\n", "a\n"),
    ],
)
def test_line_endings_and_the_marks_at_either_end_are_tidied(data, text):
    assert decode(PATH, data).text == text


def test_a_named_encoding_overrides_detection():
    assert decode(PATH, b"\xe4\xe0\r\n", "cp1251") == Decoded("да\n", "cp1251")
    assert decode(PATH, b"\xc3\xa9", "cp1252").text == "Ã©"


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_the_byte_order_mark_of_a_named_encoding_is_dropped(codec):
    assert decode(PATH, (BOM + WESTERN).encode(codec), codec.upper()).text == WESTERN


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_that_contradicts_the_named_encoding_is_refused(codec):
    with pytest.raises(InputError, match=r"not latin-1 text: .* byte order mark"):
        decode(PATH, (BOM + "id\n").encode(codec), "latin-1")


def test_only_codecs_that_files_are_saved_in_are_text_encodings():
    assert all(map(is_text_encoding, ["Shift-JIS", "gbk", "UTF8", "windows-1251"]))
    others = ["", "klingon", "base64", "rot13", "undefined", "unicode_escape", "idna", "a\0"]
    assert not any(map(is_text_encoding, others))


def test_a_file_may_be_as_large_as_the_limit_and_no_larger(tmp_path):
    (tmp_path / "a").write_text("12345")
    assert read_text(tmp_path / "a", most_bytes=5) == "12345"
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(tmp_path / "a", most_bytes=4)


@pytest.mark.parametrize(("name", "said"), [("gone", "no such file"), (".", "cannot be read")])
def test_a_file_that_cannot_be_opened_is_named(tmp_path, name, said):
    with pytest.raises(InputError, match=said):
        read_text(tmp_path / name)


@pytest.mark.parametrize(
    ("saved_as", "named"), [("utf-8-sig", "utf-16"), ("utf-16", "utf-8"), ("utf-16", "utf-16-be")]
)
def test_a_byte_order_mark_must_be_that_of_the_named_encoding(saved_as, named):
    with pytest.raises(EncodingError, match="another encoding's byte order mark"):
        decode(PATH, "id,q\n".encode(saved_as), named)
