import tempfile
import zipfile
from datetime import date
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.errors import InputError
from receipts.files.tables import read_table, write_table

EXPECTED = ["id", "decision_date"]
CELLS = [{"id": "a", "decision_date": "x, y"}, {"id": "no", "decision_date": "007"}]


def table(name, text, **options):
    Path(name).write_text(text, encoding="utf-8")
    return read_table(Path(name), EXPECTED, **options)


def workbook(**sheets):
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return Path("book.xlsx")


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("t.csv", 'id,decision_date\na,"x, y"\nno,007', [2, 3]),
        ("t.csv", "Trials, 2015, all\n\nID;Decision Date;\na;x, y;\n;;\nno; 007 ;\n", [4, 6]),
        ("t.csv", "sep=|\ndecisionDate|id\nx, y|a\n007|no", [3, 4]),
        ("t.csv", 'id,decision_date\na,"x, y"\nid,decision_date\nno,007', [2, 4]),
        ("t.txt", "id\tdecision-date\na\tx, y\nno\t007", [2, 3]),
        ("t.md", "| id | decision_date |\n|---|---|\n| a | x, y |\n| no | 007 |", [3, 4]),
        ("t.json", '[\n{"id": "a", "Decision Date": "x, y"},\n{"id": "no", "decision_date": "007"}]', [2, 3]),
        (
            "t.json",
            '{"n": 2, "cases": [\n{"id": "a", "decision_date": "x, y"},\n'
            '{"id": "no", "decision_date": "007"}]}',
            [2, 3],
        ),
        ("t.yaml", "- id: a\n  decision_date: x, y\n- id: no\n  decision_date: 007", [1, 3]),
        ("t.yml", "a:\n  decision_date: x, y\nno:\n  decision_date: 007", [2, 4]),
        (
            "t.YAML",
            "cases:\n- &a {id: a, decision_date: 'x, y'}\n- {<<: *a, id: no, decision_date: 007}",
            [2, 3],
        ),
    ],
)
def test_every_layout_gives_the_same_rows(name, text, lines):
    rows = table(name, text).rows
    assert [row.cells for row in rows] == CELLS
    assert [row.line for row in rows] == lines


def test_a_row_is_placed_by_the_line_that_it_starts_on():
    assert [row.line for row in table("t.csv", 'id,decision_date\n"a\nb",1\nc,2').rows] == [2, 4]


def test_unquoted_tab_separated_text_keeps_its_quotation_marks():
    assert table("t.tsv", 'id\tdecision_date\n"A" trial\t1').rows[0].text("id") == '"A" trial'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "id,decision_date\na,x, y", r"t.csv:2: has more cells"),
        ("t.csv", 'id,decision_date\na,"x\nb,y', r"t.csv:2: a cell opens"),
        ("t.csv", "id,ID,decision_date\na,b,c", "two columns have this name"),
        ("t.yaml", "- id: a\n  id: b", "'id' is given twice"),
        ("t.yaml", "- id: !!python/object/apply:os.getcwd []", "cannot be read as YAML"),
        ("t.yaml", "- id: " + "[" * 60 + "]" * 60, "limit of 50 levels"),
        ("t.yaml", "- id: " + "[" * 50_000, "nest"),
        ("t.yaml", "- &a {id: *a}", "aliases unfold"),
        (
            "t.yaml",
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
            "aliases unfold",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_what_would_be_misread_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        table(name, text)


def test_the_sheet_is_found_by_its_columns_and_the_others_are_named():
    found = read_table(
        workbook(Notes=[["read"], ["me"]], Data=[["Title"], [], EXPECTED, [7, 2015]]), EXPECTED
    )
    assert [(row.line, row.cells) for row in found.rows] == [(4, {"id": "7", "decision_date": "2015"})]
    assert found.file == "book.xlsx[Data]"
    assert "not 'Notes'" in found.notes[-1]


def test_one_of_two_like_sheets_is_never_picked_unasked():
    path = workbook(Old=[EXPECTED, ["a", "1"]], New=[EXPECTED, ["b", "2"]])
    with pytest.raises(InputError, match="--sheet"):
        read_table(path, EXPECTED)
    assert read_table(path, EXPECTED, sheet="new").rows[0].text("id") == "b"


def test_a_date_is_as_precise_as_its_cell_shows_and_a_merged_cell_fills_its_rows():
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, EXPECTED)
        sheet.merge_range(2, 1, 5, 1, "same")
        for row, form in enumerate(["dd/mm/yyyy", 17, "[$-409]mmmm yyyy", "yyyy"], 2):
            sheet.write_datetime(row, 2, date(2015, 3, 1), book.add_format({"num_format": form}))
    rows = read_table(Path("book.xlsx"), EXPECTED).rows
    assert [row.text("decision_date") for row in rows] == ["2015-03-01", "2015-03", "2015-03", "2015"]
    assert {row.text("id") for row in rows} == {"same"}


def test_a_far_flung_cell_is_refused_before_the_sheet_is_built():
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="reaches XFD1048576, past the limit"):
        read_table(Path("book.xlsx"), EXPECTED)


def test_a_zip_bomb_is_refused():
    path = workbook(Data=[EXPECTED])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/big.xml", "")
        archive.getinfo("xl/big.xml").file_size = 1 << 30
    with pytest.raises(InputError, match="limit of 256 MiB"):
        read_table(path, EXPECTED)


def test_xml_entities_and_damage_are_refused():
    path = workbook(Data=[EXPECTED])
    Path("cut.xlsx").write_bytes(path.read_bytes()[:500])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/more.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    with pytest.raises(InputError, match="XML entities"):
        read_table(path, EXPECTED)
    with pytest.raises(InputError, match="damaged"):
        read_table(Path("cut.xlsx"), EXPECTED)


def test_text_never_becomes_a_formula():
    rows = [{"id": "=1+1", "decision_date": -2}]
    write_table(Path("t.csv"), EXPECTED, rows)
    write_table(Path("t.xlsx"), EXPECTED, rows)
    assert Path("t.csv").read_text("utf-8-sig").splitlines()[1] == "'=1+1,-2"
    assert b"<f>" not in zipfile.ZipFile("t.xlsx").read("xl/worksheets/sheet1.xml")
    assert read_table(Path("t.xlsx"), EXPECTED).rows[0].cells == {"id": "=1+1", "decision_date": "-2"}


@given(st.text('ab é,;|\t\n"=@+', min_size=1).map(str.strip), st.sampled_from(["csv", "tsv"]))
def test_what_is_written_is_read_back(text, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"t.{suffix}")
        write_table(path, EXPECTED, [{"id": "1", "decision_date": text}])
        assert [row.text("decision_date") for row in read_table(path, EXPECTED).rows] == [text]


@pytest.mark.parametrize("inline", [False, True])
def test_raised_figures_and_symbols_in_a_cell_survive(inline):
    with xlsxwriter.Workbook("book.xlsx", {"constant_memory": inline}) as book:
        sheet = book.add_worksheet()
        raised, symbol = book.add_format({"font_script": 1}), book.add_format({"font_name": "Symbol"})
        sheet.write_row(0, 0, EXPECTED)
        sheet.write_rich_string(1, 0, "2 x 10", raised, "6", " at 50 ", symbol, "m", "g")
    assert read_table(Path("book.xlsx"), EXPECTED).rows[0].text("id") == "2 x 10⁶ at 50 μg"
