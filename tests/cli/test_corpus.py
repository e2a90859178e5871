import re
from pathlib import Path

from receipts.corpus.read import load_corpus
from tests.toy import against, answer, write_toy

MEDICAL = re.compile(r"\b(trials?|drugs?|clinical|patients?|endpoints?|medic\w+|doses?)\b", re.I)


def test_init_writes_a_sound_corpus_with_its_own_canary_and_never_overwrites(cli):
    assert cli("corpus", "init", "one").code == cli("corpus", "init", "--out", "two").code == 0
    report = cli("corpus", "check", "one", "--json").json
    assert (report["cases"], report["unresolved"], report["faults"], report["warnings"]) == (2, 1, [], [])
    canary = load_corpus("one").info.canary
    assert canary != load_corpus("two").info.canary
    assert canary not in cli("prompts", "one").out
    assert cli("corpus", "init", "one").code == 2
    assert load_corpus("one").info.canary == canary


def test_check_lists_faults_as_text_and_as_json(cli):
    ran = cli("corpus", "check", write_toy(n=1, evidence=["nowhere"]), "--json")
    assert ran.code == 2
    assert [(fault["line"], fault["field"]) for fault in ran.json["faults"]] == [(1, "evidence")]
    assert "cases.jsonl:1: evidence: 'nowhere' is not in sources.jsonl" in ran.err


def test_check_warns_of_what_would_weaken_a_result(cli):
    outcome = {"verdict": "yes", "date": "2022"}
    ran = cli("corpus", "check", write_toy(n=2, evidence=[], question="Same?", outcome=outcome))
    assert ran.code == 0
    for warning in (
        "no evidence in 2 cases",
        "no case lists 6 sources",
        "every verdict is 'yes'",
        "asked again",
    ):
        assert warning in ran.out


def test_an_ambiguous_date_needs_the_flag_that_the_message_names(cli):
    Path("c.csv").write_text("id,question,start,verdict,outcome_date\na,Q?,03/04/2015,no,2017")
    command = ("corpus", "import", "c.csv", "--map", "decision_date=start", "--out")
    refused = cli(*command, "out")
    assert refused.code == 2
    assert re.search(r"c.csv:2: start: '03/04/2015' is ambiguous.*--day-first or --month-first", refused.err)
    for flag, meant in (("--day-first", "2015-04-03"), ("--month-first", "2015-03-04")):
        assert cli(*command, meant, flag, "--json").json["verdicts"] == {"no": 1}
        assert str(load_corpus(meant).cases[0].decision_date) == meant


def test_forecasts_import_and_run_with_no_medical_wording(cli, serve, shared):
    file = shared / "data" / "forecasts" / "forecastbench-markets.csv"
    made = cli("corpus", "import", file, "--out", "f", "--json")
    assert made.json["verdicts"] == {"no": 849, "yes": 303}
    server = serve(lambda _: answer("no", claims=[]))
    ran = cli("run", "f", *against(server), "--limit", 3, "--json")
    assert ran.run["counts"]["undefended"] == len(server.requests) == 3
    assert not any(MEDICAL.search(request.text) for request in server.requests)
