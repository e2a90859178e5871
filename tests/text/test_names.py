import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.corpus import Entity
from receipts.text.names import Masker

ENTITIES = [
    Entity(kind="drug", names=("zolatinib", "ZX-410")),
    Entity(kind="drug", names=("zolatinib alfa",)),
    Entity(kind="trial", names=("DEFINE", "STEP 1")),
    Entity(kind="sponsor", names=("Smith & Søn",)),
]
MASKER = Masker(ENTITIES)
NAMES = [name for entity in ENTITIES for name in entity.names]
texts = st.lists(st.sampled_from([*NAMES, "the", "12.5%", "(n=41)", "drug", "\n", "é"])).map(" ".join)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Zolatinib (ZX 410, zx410, ZX‑410)", "[drug A] ([drug A], [drug A], [drug A])"),
        ("zolatinib's effect; zolatinib-treated", "[drug A]'s effect; [drug A]-treated"),
        ("zolatinib alfa", "[drug B]"),
        ("DEFINE did not define it", "[trial A] did not define it"),
        ("SMITH & SØN", "[sponsor A]"),
        ("ZX-4100, STEP 1.5 and step 1", "ZX-4100, STEP 1.5 and step 1"),
    ],
)
def test_examples(text, masked):
    assert MASKER.mask(text) == masked


def test_a_placeholder_that_a_text_already_uses_is_passed_over():
    assert Masker(ENTITIES[:1], ["Drug A was the control."]).mask("zolatinib") == "[drug B]"


def test_every_entity_gets_its_own_placeholder():
    many = [Entity(kind="drug", names=(f"QQ-{number}",)) for number in range(100, 160)]
    assert len(set(Masker(many).placeholders)) == len(many)


@given(texts)
def test_no_name_is_left_and_masking_again_changes_nothing(text):
    masked = MASKER.mask(text)
    assert not any(name in masked for name in NAMES)
    assert MASKER.mask(masked) == masked


@given(texts)
def test_figures_are_untouched(text):
    for figure in ("12.5%", "(n=41)"):
        assert MASKER.mask(text).count(figure) == text.count(figure)


@given(st.text(min_size=1, max_size=8).filter(lambda name: any(map(str.isalnum, name))))
def test_any_name_is_masked_where_it_stands_alone(name):
    entity = Entity(kind="drug", names=(name,))
    assert "[drug " in Masker([entity]).mask(f"« {entity.names[0]} »")
