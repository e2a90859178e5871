from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipts.corpus.read import load_corpus
from receipts.domain.corpus import CaseContext, Source
from receipts.domain.dates import DateInterval
from receipts.sources.pubmed import PubMed
from receipts.sources.search import MAX_CHARS, POOL, Gate, Index, excerpt, search_pubmed
from tests.sources.doubles import article

on = DateInterval.parse
SYNTAX = [
    '"',
    "*",
    "NEAR(",
    " OR ",
    "NOT ",
    "body:",
    "'; DROP TABLE texts; --",
    "2030[dp]",
    "\0",
    "\ud800",
    "%",
]
WORDS = ["alloy", "casting", "castings", "furnace", "supplier"]


def source(name, text, published="2001"):
    return Source(id=str(name), title="", text=text, published=published)


def ids(sources):
    return [one.id for one in sources]


@pytest.fixture(scope="module")
def abstracts(shared):
    """The real abstracts, and an undated copy of every tenth."""
    real = list(load_corpus(shared / "data" / "trials").sources.values())
    assert len(real) == 2498
    return real + [one.model_copy(update={"id": f"copy-{one.id}", "published": None}) for one in real[::10]]


@pytest.fixture(scope="module")
def index(abstracts):
    return Index(abstracts)


@settings(max_examples=120)
@given(data=st.data())
def test_no_query_gets_a_late_or_undated_abstract(abstracts, index, data):
    target = abstracts[data.draw(st.integers(0, len(abstracts) - 1))]
    near = target.published or on("2012")
    day = data.draw(st.sampled_from([near.earliest, near.latest])) + timedelta(data.draw(st.integers(-2, 2)))
    decision = DateInterval.of(*[day.year, day.month, day.day][: data.draw(st.integers(1, 3))])
    noise = data.draw(st.lists(st.sampled_from([*SYNTAX, target.id]) | st.text(max_size=5), max_size=4))
    found = index.search(" ".join([target.title, *noise]), Gate(decision), len(abstracts))
    assert all(one.published and one.published.latest < decision.earliest for one in found)
    assert (target.id in ids(found)) == bool(target.published and target.published.latest < decision.earliest)


def test_real_results_are_those_of_an_index_that_never_held_later_abstracts(abstracts, index):
    gate = Gate(on("2010-06-15"))
    then = Index(filter(gate.admits, abstracts))
    for one in abstracts[::25]:
        assert ids(index.search(one.title, gate, 50)) == ids(then.search(one.title, gate, 50))


texts = st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), max_size=8)


@given(early=texts, late=texts, query=st.lists(st.sampled_from(WORDS + SYNTAX), max_size=5).map(" ".join))
def test_later_undated_and_barred_sources_change_nothing(early, late, query):
    fair = [source(number, text) for number, text in enumerate(early)]
    kinds = {"late": "2010", "same-year": "2005", "undated": None, "barred": "2000"}
    unfair = [source(f"{kind}{n}", text, when) for n, text in enumerate(late) for kind, when in kinds.items()]
    gate = Gate(on("2005-06-01"), frozenset(f"barred{number}" for number in range(len(late))))
    assert Index(unfair + fair).search(query, gate, 5) == Index(fair).search(query, gate, 5)


def test_rare_words_and_their_stems_rank_first():
    common = [source(number, "furnace report") for number in range(5)]
    found = Index([*common, source("rare", "castings report")]).search("casting furnace", Gate(on("2005")), 2)
    assert ids(found)[0] == "rare" and len(found) == 2


def test_search_finds_the_landmarks_evidence_and_none_of_their_later_sources(landmarks):
    index, hits = Index(landmarks.sources.values()), 0
    for case in landmarks.cases:
        context = CaseContext.of(case, landmarks)
        hits += bool(set(ids(index.search(case.question, Gate.of(context), 3))) & set(case.evidence))
        for later in context.later:
            assert later not in index.search(later.title, Gate.of(context), 100)
    assert hits > len(landmarks.cases) * 3 / 4


def test_pubmeds_late_records_take_no_places_and_a_query_sets_no_filter(scholarly):
    late = (article(pmid, cover="2018 Apr", online="2018-06-28") for pmid in range(1, POOL + 1))
    early = (article(pmid, cover="2001") for pmid in (901, 902, 903))
    scholarly.add_articles(*late, article(900), *early)
    gate = Gate(on("2018-05-15"), frozenset({"pmid:903"}))
    found = search_pubmed(PubMed(online=True), "castings) OR [paper]:", gate, 5)
    assert sorted(ids(found)) == ["pmid:901", "pmid:902"]
    sent = [asked.params for asked in scholarly.requests if "term" in asked.params][-1]
    assert (sent["term"], sent["maxdate"]) == ("castings[tiab] AND paper[tiab]", "2018/05/14")


@pytest.mark.parametrize("filler", ["The furnace is old. ", "x"])
def test_a_long_source_shows_the_part_that_matches(filler):
    padding = filler * (20_000 // len(filler))
    whole = source("long", f"{padding} Two suppliers signed for the alloy. {padding}")
    part = excerpt(whole, "alloy suppliers").text
    assert "Two suppliers signed for the alloy." in part and part in whole.text and len(part) <= MAX_CHARS
