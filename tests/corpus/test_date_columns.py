from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.dates import DateColumn


def read(*values, day_first=None):
    column = DateColumn(values, "give the flag", day_first)
    return [str(column.read(value)) for value in values]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Mar 2015", "2015-03"),
        ("42067", "2015-03-04"),
        ("42067.5", "2015-03-04"),
        ("2015.0", "2015"),
        ("Q3 2015", "2015-07-01/2015-09-30"),
        ("2015-H1", "2015-01-01/2015-06-30"),
        ("04/04/2015", "2015-04-04"),
    ],
)
def test_forms(written, meant):
    assert read(written) == [meant]


def test_the_column_settles_the_order():
    assert read("03/04/2015", "25/11/2014")[0] == "2015-04-03"
    assert read("03/04/2015", "11/25/2014 10:30")[0] == "2015-03-04"


@pytest.mark.parametrize("others", [[], ["2014-11-25"], ["25/11/2014", "11/25/2014"]])
def test_otherwise_the_message_names_the_cause_and_the_remedy(others):
    with pytest.raises(ValueError, match=r"day first or month first.*give the flag"):
        read("03/04/2015", *others)


def test_a_date_that_contradicts_the_flag_is_refused():
    with pytest.raises(ValueError, match="not a date with the month first"):
        read("25/11/2014", day_first=False)


@pytest.mark.parametrize("written", ["Mar-15", "25/11/14", "4-Mar-15"])
def test_a_century_is_never_guessed(written):
    with pytest.raises(ValueError, match="four-figure year"):
        read(written)


@given(
    st.lists(st.dates(date(1950, 1, 1), date(2050, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_column_in_one_format_is_read_rightly_or_refused(days, form):
    try:
        assert read(*(day.strftime(form) for day in days)) == [day.isoformat() for day in days]
    except ValueError:
        assert all(day.day <= 12 for day in days)
