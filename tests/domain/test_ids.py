import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.ids import canonical_id

SPELLINGS = {
    "pmid:123": [
        "PMID: 123",
        "pmid123",
        "[PMID 123].",
        "PubMed ID 0123",
        "https://pubmed.ncbi.nlm.nih.gov/123/",
    ],
    "doi:10.1016/s0140(12)6-8": [
        "10.1016/S0140(12)6-8",
        "DOI: 10.1016/S0140(12)6-8.",
        "https://doi.org/10.1016%2FS0140%2812%296-8",
        "(http://dx.doi.org/10.1016/S0140(12)6-8.)",
    ],
    "nct:NCT00134264": ["NCT00134264", "nct:00134264", "https://clinicaltrials.gov/study/NCT00134264"],
    "arxiv:2101.00001v2": ["arXiv: 2101.00001v2", "https://arxiv.org/pdf/2101.00001v2.pdf"],
    "web:report": [" Web:Report ", "<web:report>"],
}


@pytest.mark.parametrize(
    ("spelling", "meant"), [(each, meant) for meant, some in SPELLINGS.items() for each in [meant, *some]]
)
def test_spellings(spelling, meant):
    assert canonical_id(spelling) == meant


@pytest.mark.parametrize("spelling", ["123", "00134264", "pmid:12a", "nct123"])
def test_no_scheme_is_guessed(spelling):
    assert canonical_id(spelling) == spelling


@given(st.integers(1, 10**9), st.sampled_from(["PMID {}", "pmid:{}", "(PMID: {})", "pubmed/{}"]))
def test_a_number_is_kept_whole(number, form):
    assert canonical_id(form.format(number)) == f"pmid:{number}"


@given(
    st.lists(st.sampled_from([*"[]()<>., ;/aB1", "pmid", "doi:", "10.1234/", "NCT", "00134264"])).map("".join)
)
def test_a_canonical_id_is_its_own(spelling):
    assert canonical_id(canonical_id(spelling)) == canonical_id(spelling)
