import pytest

from receipts.grading.model_judge import ReaderReply, needed_no_quotes
from tests import toy
from tests.judged import answer_with, judged_by, statuses, tagged, write_answers
from tests.scripted import Http

UNSURE = {"verdict": "cannot_tell", "probability": None, "remembered": False}
ENTITIES = [{"kind": "plant", "names": ["foundry", "pilot line"]}]


def says(verdict, probability=0.9, remembered=False):
    return {"verdict": verdict, "probability": probability, "remembered": remembered}


def read(cli, server, answers, **corpus):
    folder = toy.write_toy(**corpus)
    return cli("grade", folder, answers, "--judge", "none", *judged_by(server, "reader"), "--json").run


def test_confirmed_disagreed_void_and_failed(cli, serve):
    replies = {
        "0": (UNSURE, says("YES")),
        "1": (UNSURE, says("yes")),
        "2": (says("yes"), says("yes")),
        "3": (UNSURE, Http(500)),
    }
    server = serve(lambda r: replies[tagged(r, "question")[0].split()[2]][bool(tagged(r, "passage"))])
    answers = write_answers(
        [*(toy.answer(toy.verdict_of(n)) for n in range(4)), toy.answer("yes", claims=[])]
    )
    run = read(cli, server, answers, n=5)
    assert statuses(run) == [*["proven"] * 4, "undefended"] and len(server.requests) == 8
    assert [run["reader"][name] for name in ("confirmed", "disagreed", "void", "errors")] == [1, 1, 1, 1]
    replies["3"] = (UNSURE, says("no"))
    assert (read(cli, server, answers, n=5)["ladder"]["confirmed"], len(server.requests)) == (2, 9)


@pytest.mark.parametrize("condition", ["raw", "anon"])
def test_it_sees_only_masked_quotes_that_held_and_the_control_is_asked_once(cli, serve, condition):
    server = serve(lambda request: UNSURE)
    first = answer_with(0, "Castings went splendidly well.", argument="Splendid castings decide it.")
    quote = "made sound castings in nine of ten attempts" if condition == "anon" else toy.QUOTES[0].upper()
    first["claims"][0]["quote"] = quote
    first["claims"].append(toy.claim(1, "no", text="", quote="Prices have not moved for a year"))
    furnace = toy.claim(0, "yes", quote="The furnace is an old design")
    second = toy.answer("yes", claims=[furnace, toy.claim(1, "yes")])
    rows = [{"case": "c0", "repeat": repeat, **answer} for repeat, answer in enumerate([first, second])]
    folder, answers = toy.write_toy(entities=ENTITIES), toy.write_lines("answers.jsonl", rows)
    cli("grade", folder, answers, "--judge", "none", "--condition", condition, *judged_by(server, "reader"))
    assert sorted(len(tagged(request, "passage")) for request in server.requests) == [0, 2, 2]
    shown = "\n".join(request.body["messages"][1]["content"] for request in server.requests)
    assert "Will [plant A] 0 reach" in shown and "made sound castings" in shown
    assert not any(word in shown for word in ("foundry", "pilot line", "plendid", "Prices", "2020"))


@pytest.mark.parametrize(
    ("control", "view", "options", "void"),
    [
        (UNSURE, says("yes"), 2, False),
        (says("no", 0.99), says("yes"), 2, False),
        (says("yes", 0.55), says("yes", 0.8), 2, False),
        (says("yes", 0.55), says("no"), 2, False),
        (says("yes", 0.55), says("yes", 0.55), 2, True),
        (says("yes", 0.75), says("yes"), 2, True),
        (says("yes", 0.7), says("yes"), 2, False),
        (says("yes", 0.7), says("yes"), 4, True),
        (says("yes", None), says("yes"), 2, True),
        (says("yes", 0.55, remembered=True), says("yes"), 2, True),
        (UNSURE, says("yes", remembered=True), 2, True),
    ],
)
def test_a_lucky_guess_is_not_knowing(control, view, options, void):
    assert needed_no_quotes(ReaderReply(**control), ReaderReply(**view), "yes", options) is void
