import json

from receipts.corpus.read import load_corpus
from receipts.corpus.records import record_of
from receipts.domain.corpus import Case
from tests.toy import case_row, write_lines, write_toy


def test_a_record_is_the_one_that_pydantic_would_make():
    entities = [{"kind": "drug", "names": ["a", "b"]}]
    for row in (case_row(0, entities=entities), case_row(1, cls="an extra key", entities=entities)):
        record, expected = record_of(Case, row)[0], Case.model_validate(row)
        assert record == expected
        assert record.model_dump_json(exclude_unset=True) == expected.model_dump_json(exclude_unset=True)


def test_changing_a_copy_of_one_record_leaves_the_others_alone():
    first, second = (record_of(Case, case_row(number))[0] for number in range(2))
    assert first.model_fields_set is second.model_fields_set
    assert "excluded" in first.model_copy(update={"excluded": "why"}).model_fields_set
    assert "excluded" not in second.model_fields_set


def test_loading_keeps_extra_values_exactly():
    extra = {"big": 10**40, "floats": [1.0, 0.1 + 0.2, -0.0, 1e300, 5e-324], "text": "é\0\n\U0001f9ea"}
    folder = write_toy(n=1)
    write_lines(folder / "cases.jsonl", [case_row(0, kept=extra)])
    assert json.dumps(load_corpus(folder).cases[0].model_extra["kept"]) == json.dumps(extra)
