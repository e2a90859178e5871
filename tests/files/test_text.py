import pytest

from receipts.domain.errors import InputError
from receipts.files import text as files
from receipts.files.text import json_lines, read_text


def saved(tmp_path, data):
    path = tmp_path / "file"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def objects(tmp_path, text):
    faults = []
    return list(json_lines(saved(tmp_path, text), faults)), [(f.line, f.message) for f in faults]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_in_any_form(tmp_path, caplog, encoding):
    assert read_text(saved(tmp_path, "id,name\r\n1,µ 药\r2,é".encode(encoding))) == "id,name\n1,µ 药\n2,é"
    assert not caplog.text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Will the café’s “usual” 5 µg dose – ±2 at 25°C – beat placebo?"),
        ("mac_roman", "Müller’s café"),
        ("cp1250", "Łódź Wałęsa"),
        ("cp1251", "Будет ли препарат успешным"),
        ("cp932", "この薬は主要評価項目を達成しますか"),
        ("euc_kr", "이 약물은 주요 평가변수를 달성할까요"),
    ],
)
def test_a_code_page_is_recognised_and_the_guess_is_announced(tmp_path, caplog, encoding, words):
    assert read_text(saved(tmp_path, f"id\n{words}".encode(encoding))) == f"id\n{words}"
    assert "is not UTF-8 and was read as" in caplog.text


def test_a_named_encoding_applies_only_to_files_that_are_not_unicode(tmp_path, caplog):
    assert read_text(saved(tmp_path, "id\nΔόση".encode("cp1253")), "cp1253") == "id\nΔόση"
    assert read_text(saved(tmp_path, "id\nΔόση"), "cp1253") == "id\nΔόση"
    assert not caplog.text
    with pytest.raises(InputError, match="not a text encoding"):
        read_text(saved(tmp_path, "id"), "klingon")


def test_a_sign_far_into_a_file_decides_its_encoding(tmp_path, caplog):
    text = "plain words\n" * 200_000 + "5 µg"
    assert read_text(saved(tmp_path, text)) == text
    assert not caplog.text


def test_bytes_that_do_not_fit_the_encoding_are_refused_by_line(tmp_path):
    with pytest.raises(InputError, match=r":2: .*--encoding"):
        read_text(saved(tmp_path, "id\ncafé au lait".encode("cp1252")), "utf-8")


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_text(saved(tmp_path, b" " * (1 << 21)))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('{"a": 1}\n\n{"a": 2}', [1, 3]),
        ('[{"a": 1}, {"a": 2}]', [1, 1]),
        ('[\n{"a": 1},\n{"a": 2},\n]', [2, 3]),
        ('{\n "a": 1\n}\n{\n "a": 2\n}', [1, 4]),
        ('```json\n{"a": 1}\n{"a": 2}\n```\n', [2, 3]),
        ('// note\n{"a": 1}\n\ufeff{"a": 2}', [2, 3]),
    ],
)
def test_objects_are_found_in_any_layout(tmp_path, text, lines):
    assert objects(tmp_path, text) == (list(zip(lines, [{"a": 1}, {"a": 2}], strict=True)), [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ('{"a": 1,}', "comma after the last item"),
        ("{“a”: 1}", "straight double quote"),
        ('{"a": ', "stops before its end"),
        ('{"a": Infinity}', "Infinity"),
        ('"words"', "must be a JSON object"),
        ('{"a": ' + "[" * 60 + "]" * 60 + "}", "limit of 50 levels"),
        ('{"a": ' + "[" * 100_000, "limit of 50 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_line_is_named_and_the_rest_is_read(tmp_path, line, cause):
    rows, [(number, message)] = objects(tmp_path, f'{{"b": 1}}\n{line}\n{{"b": 3}}')
    assert [line for line, _ in rows] == [1, 3]
    assert number == 2
    assert cause in message


def test_an_array_that_is_cut_off_is_a_fault(tmp_path):
    assert "never closed" in objects(tmp_path, '[\n{"a": 1},\n')[1][0][1]


def test_accents_are_composed_and_half_characters_mended(tmp_path):
    [(_, row)], _ = objects(tmp_path, '{"a": "e\u0301", "b": "\\ud800", "c": "\\n\u0303", "d": NaN}')
    assert row == {"a": "é", "b": "\ufffd", "c": "\n\u0303", "d": None}
