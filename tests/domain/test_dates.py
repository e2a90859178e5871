from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.dates import AmbiguousDateError, DateInterval, Timing, timing

parse = DateInterval.parse
days = st.dates(date(1999, 1, 1), date(2002, 12, 31))
intervals = st.one_of(
    days.map(parse),
    days.map(lambda day: DateInterval.of(day.year, day.month)),
    days.map(lambda day: DateInterval.of(day.year)),
    st.tuples(days, days).map(lambda ends: DateInterval(*sorted(ends))),
)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (2004, "2004"),
        (" 2004-02 ", "2004-02"),
        ("Sept. 2015", "2015-09"),
        ("2015 Mar 4", "2015-03-04"),
        ("March 4th, 2015", "2015-03-04"),
        ("2015-03-04T23:59:59+05:30", "2015-03-04"),
        (datetime(2015, 3, 4, 12), "2015-03-04"),
        ("13/04/2015", "2015-04-13"),
        ("04/13/2015", "2015-04-13"),
        ("2014-11/2015-02", "2014-11-01/2015-02-28"),
        ("2014/2015", "2014-01-01/2015-12-31"),
    ],
)
def test_spellings(written, meant):
    assert str(parse(written)) == meant


@pytest.mark.parametrize(
    "written",
    [
        "",
        None,
        True,
        "soon",
        "15",
        "March",
        "2015-13",
        "2015-02-29",
        "2015-00",
        "2015-03-00",
        "2016/2015",
        "4/3/15",
        "-2015",
    ],
)
def test_nothing_is_guessed(written):
    with pytest.raises(ValueError, match=r"not a date|before it starts"):
        parse(written)


def test_day_and_month_either_way_round_need_an_order():
    with pytest.raises(AmbiguousDateError):
        parse("03/04/2015")
    assert str(parse("03/04/2015", day_first=True)) == "2015-04-03"
    assert str(parse("03/04/2015", day_first=False)) == "2015-03-04"


@pytest.mark.parametrize(
    ("published", "decision", "expected"),
    [
        ("2004-07-31", "2004-08-01", Timing.BEFORE),
        ("2004-08-01", "2004-08-01", Timing.TOO_LATE),
        ("2004-08", "2004-08-01", Timing.TOO_LATE),
        ("2004", "2004-08-01", Timing.UNDATED),
        ("2004", "2004-12-31", Timing.UNDATED),
        ("2004-08-15", "2004-08", Timing.UNDATED),
        ("2004-02", "2004-02-29", Timing.UNDATED),
        (None, "2004", Timing.UNDATED),
    ],
)
def test_timing_at_the_edges(published, decision, expected):
    assert timing(published and parse(published), parse(decision)) is expected


@given(intervals)
def test_an_interval_survives_being_written(interval):
    assert parse(str(interval)) == interval


@given(days, st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y"]))
def test_a_day_is_read_in_any_plain_form(day, form):
    assert parse(day.strftime(form)) == DateInterval(day, day)


@given(intervals, intervals)
def test_timing_is_certain_only_if_it_holds_whichever_days_are_meant(published, decision):
    earlier = {
        one < other
        for one in (published.earliest, published.latest)
        for other in (decision.earliest, decision.latest)
    }
    certain = Timing.BEFORE if True in earlier else Timing.TOO_LATE
    assert timing(published, decision) is (certain if len(earlier) == 1 else Timing.UNDATED)


@given(st.text("0123456789-/ .,:TMarch٣²", max_size=12) | st.text(max_size=12))
def test_any_text_is_a_date_or_a_value_error(text):
    try:
        interval = parse(text)
    except ValueError:
        return
    assert parse(str(interval)) == interval
