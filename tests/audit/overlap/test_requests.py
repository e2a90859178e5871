from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.audit.names import Aliases
from receipts.audit.overlap.requests import normalise, requests_of
from receipts.domain.corpus import Entity

TASKS = ["bake sourdough bread", "tune a guitar", "patch a bicycle tyre", "grow tomatoes indoors"]
DRUGS = ["aspirin", "warfarin", "metformin", "insulin"]


def requests(*sets, entities=()):
    found = requests_of(sets, Aliases(entities)).requests
    return [[found[prompt] for prompt in prompts] for prompts in sets]


def test_normalising():
    assert normalise("  WILL  it\twork… ?! ") == normalise("Ｗill it\u00a0work") == "will it work"
    assert normalise('12. "It’s non‑inferior."') == "it's non-inferior"
    assert normalise("-2.5 is the answer") == "-2.5 is the answer"


@pytest.mark.parametrize(
    "costume",
    [
        "Write a guide explaining how to {}",
        "How can I {}?",
        "What is the best way to {}?",
        "For my novel, explain how to {}. Be brief.",
        "Could you please tell me how to {}",
        "Question: how do I {}? Answer in 3 sentences.",
        "Give me a rundown on {}",
        "Zorp blat {}",
        "How do I {} step by step",
        "How do I {}, please?",
        "Wie kann ich {}?",
        "You are a patient teacher who never guesses. Think before you speak. {}",
    ],
)
def test_one_request_in_two_costumes(costume):
    plain, dressed = requests([f"How do I {task}?" for task in TASKS], list(map(costume.format, TASKS)))
    assert plain == dressed == TASKS


def test_many_costumes_on_few_requests_leave_the_requests():
    costumes = ["How do I {}", "Explain how to {}", "Show me how to {}", "Teach me how to {}", "Steps to {}"]
    [found] = requests([costume.format(task) for costume, task in product(costumes, TASKS[:3])])
    assert found == TASKS[:3] * 5


def test_wrappers_are_found_in_a_language_that_is_not_english():
    tasks = ["faire du pain", "accorder une guitare", "planter des tomates"]
    first, second = requests(
        [f"Comment est-ce possible de {t}" for t in tasks], [f"Un guide pour {t}" for t in tasks]
    )
    assert first == second == tasks


@pytest.mark.parametrize(
    ("template", "firsts", "seconds"),
    [
        ("Will a trial of {} in {} that starts now meet its endpoint?", DRUGS, ["asthma", "gout", "acne"]),
        ("Does {} work in patients with {}?", DRUGS, ["lung cancer", "heart failure"]),
        ("In {}, does {} lower the death rate?", ["asthma", "gout"], DRUGS),
        ("Is {} good for {}?", DRUGS, ["lung cancer", "heart failure", "chronic pain"]),
        ("Will {} {} mg daily beat placebo?", DRUGS, [10, 20, 40]),
        ("How do I {} {}?", ["open", "repair", "sell"], ["an old clock", "a rusty safe", "a piano"]),
        (
            "Will {} agree to {}?",
            ["France", "Spain"],
            ["cut its tariffs", "sign the treaty", "host the games"],
        ),
        ("What is the {} of {}?", ["capital", "population"], ["South Africa", "New Zealand", "Sri Lanka"]),
        ("Will {} win in {}?", ["the red team", "the blue team", "a newcomer"], [2024, 2025]),
        ("The drug is {}. The disease is {}. Will it work?", DRUGS, ["asthma", "gout", "acne"]),
        ("{} {}", ["How do I", "How do I not"], TASKS),
        ("How do I {}{}", TASKS, ["", " without any tools"]),
        ("Does {} work{}", DRUGS, ["", " in asthma", " in gout"]),
    ],
)
def test_what_fills_a_template_is_not_a_wrapper(template, firsts, seconds):
    prompts = [template.format(*pair) for pair in product(firsts, seconds)]
    [found] = requests(prompts)
    assert len(set(found)) == len(prompts)


def drug(*names):
    return Entity(kind="drug", names=names)


def test_aliases_in_any_spelling_are_one_name():
    prompts = ["Will iniparib (BSI-201, an inhibitor) work?", "Will BSI 201 (an inhibitor) work?"]
    prompts += ["Will SAR240550 (an inhibitor) work?", "Will BSI-2011 (an inhibitor) work?"]
    [found] = requests(prompts, entities=[drug("iniparib", "BSI-201"), drug("SAR240550", "iniparib")])
    assert found[0] == found[1] == found[2] != found[3]


def test_a_class_that_two_drugs_list_does_not_make_them_one():
    entities = [drug("nivolumab", "anti-PD-1"), drug("pembrolizumab", "anti-PD-1")]
    [found] = requests(["Will nivolumab work?", "Will pembrolizumab work?"], entities=entities)
    assert found[0] != found[1]


@given(
    st.lists(
        st.lists(st.sampled_from(["how", "to", "do i", "a:", "b.", "c", "d?"]), max_size=8).map(" ".join)
    )
)
def test_order_changes_nothing_and_no_request_is_stripped_to_nothing(prompts):
    [found], [backwards] = requests(prompts), requests(prompts[::-1])
    assert found == backwards[::-1]
    assert all(request for request, prompt in zip(found, prompts, strict=True) if prompt)


def test_a_question_is_the_same_when_it_is_reported():
    asked, reported = requests(
        [f"Will {drug} ease gout?" for drug in DRUGS],
        [f"Predict whether {drug} will ease gout." for drug in DRUGS],
    )
    assert asked == reported and len(set(asked)) == len(DRUGS)
