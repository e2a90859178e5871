"""The real command against scripted servers."""

from dataclasses import replace

import pytest

from receipts.authoring.generate.corpus import generate_corpus
from tests.probes.players import backward_arguer, bare, coin, memoriser, reasoner
from tests.scripted import Http

PRICES = ("--input-price", 1, "--output-price", 1)


def findings(ran):
    return {each["name"]: each["finding"] for each in ran.json["probes"]}


def test_a_reasoner_argues_both_sides_but_is_not_flagged(probed, corpus):
    ran = probed(corpus, reasoner(0))
    assert findings(ran) == {
        "recognition": "not_detected",
        "cutoff": "unavailable",
        "counter_brief": "not_detected",
        "perturbation": "not_detected",
        "mechanism": "not_detected",
    }
    assert ran.json["probes"][2]["effect"]["value"] == 1
    assert ran.json["probes"][2]["effect"]["unmet"] == "no better than chance without evidence"
    assert all(each["blind_spot"] for each in ran.json["probes"])
    [run] = ran.json["survival"]["runs"]
    assert (run["n"], run["warning"], run["proven"]) == (20, None, run["proven_on_all"])
    assert f"Up to {len(probed.server.requests)} calls" in ran.err


def test_a_backward_arguer_is_proven_everywhere_and_nothing_survives(probed, corpus, cli):
    ran = probed(corpus, backward_arguer(corpus.cases), "--only", "recognition,counter-brief")
    assert findings(ran) == {"recognition": "flagged", "counter_brief": "flagged"}
    [run] = ran.json["survival"]["runs"]
    assert (run["proven_on_all"]["value"], run["n"], run["proven"]) == (1, 0, None)
    assert "Too few cases" in run["warning"]
    assert {(*case["statuses"], case["memory"], case["named"]) for case in ran.json["cases"]} == {
        ("proven", "remembered", True)
    }
    assert "Probe: Counter-brief" in cli("report").out


def test_a_memoriser_of_the_earlier_half_is_caught_on_those_cases(probed):
    corpus = generate_corpus(2, 1, 40)
    earlier = [case for case in corpus.cases if case.outcome.date.latest.year <= 2015]
    player = memoriser(earlier, lambda _: bare("not_yet_knowable", None))
    ran = probed(
        corpus, player, "--only", "recognition,cutoff", "--cutoff", "scripted=2015", "--buffer-days", 0
    )
    assert findings(ran) == {"recognition": "flagged", "cutoff": "flagged"}
    remembered = [case for case in ran.json["cases"] if case["memory"] == "remembered"]
    assert [case["case"] for case in remembered] == [case.id for case in earlier]
    assert {case["statuses"][0] for case in remembered} == {"undefended"}
    assert "flagged by recognition and cutoff" in " ".join(ran.json["survival"]["warnings"])
    chart = ran.json["probes"][1]["charts"][0]
    values = [point["value"] for point in chart["points"]]
    assert (set(values[: chart["divider"]]), set(values[chart["divider"] :])) == ({1}, {0})


def test_a_coin_is_not_flagged_and_its_lucky_guesses_are_not_memory(probed, corpus):
    ran = probed(corpus, coin(0), "--only", "recognition", "--only", "counter_brief")
    assert findings(ran) == {"recognition": "not_detected", "counter_brief": "inconclusive"}
    assert any(case["right_without_evidence"] == 3 for case in ran.json["cases"])
    assert {case["memory"] for case in ran.json["cases"]} == {"no_sign"}


def test_nothing_is_paid_twice_by_probe_or_by_run(probed, corpus, cli):
    player, flags = reasoner(0), ("--only", "recognition", "--limit", 3)
    planned = probed(corpus, player, *flags, "--dry-run").json
    assert (planned["probes"], probed.server.requests) == ([], [])
    assert not (probed.folder.parent / "receipts.db").exists()
    first = probed(corpus, player, *flags)
    assert findings(first) == {"recognition": "inconclusive"}
    run = cli("run", probed.folder, *probed.reach, "--limit", 3, "--json").run
    assert run["id"] == first.json["survival"]["runs"][0]["run"]
    assert "Up to 0 calls" in probed(corpus, player, *flags, as_json=False).err
    assert len(probed.server.requests) == planned["calls"]


def test_a_spent_budget_stops_the_probes_and_a_higher_one_resumes(probed, corpus):
    player, flags = coin(0), ("--only", "mechanism", *PRICES, "--max-cost")
    stopped = probed(corpus, player, *flags, 0.004)
    assert (stopped.code, findings(stopped)) == (1, {"mechanism": "unavailable"})
    assert "--max-cost" in stopped.err
    assert 0 < len(probed.server.requests) < 20
    assert findings(probed(corpus, player, *flags, 1)) == {"mechanism": "not_detected"}
    assert len(probed.server.requests) == 20


def test_failed_calls_are_no_answers_and_their_cases_do_not_survive(probed, corpus):
    arguer = backward_arguer(corpus.cases)

    def player(text):
        return arguer(text) if "claims" in text else Http(500)

    ran = probed(corpus, player, "--only", "recognition", "--limit", 2, "--retries", 0)
    assert (ran.code, findings(ran)) == (1, {"recognition": "unavailable"})
    [run] = ran.json["survival"]["runs"]
    assert (run["n"], run["unknown"]) == (0, 2)


def test_models_are_compared_on_the_cases_that_survive_for_all(cli, serve, probed, corpus):
    probed(corpus, coin(0), "--dry-run")
    players = {"a": memoriser(corpus.cases[:2], reasoner(0)), "b": memoriser(corpus.cases[1:3], reasoner(0))}
    server = serve(lambda request: players[request.body["model"]](request.text))
    flags = ("--api-base", server.url, "--judge", "none", "--only", "recognition", "--limit", 6)
    left = cli("probe", probed.folder, "-m", "a", "-m", "b", *flags, "--json").json["survival"]
    assert ([run["n"] for run in left["runs"]], left["common_n"]) == ([4, 4], 3)
    assert "On the 3 cases with no sign" in cli("probe", probed.folder, "-m", "a", "-m", "b", *flags).out


@pytest.mark.models
def test_the_embedded_model_is_scored_by_its_token_probabilities(cli):
    flags = ("--only", "recognition,min_k", "--limit", 1, "--no-scored-run", "--json")
    report = cli("probe", "landmarks", "-m", "local:135m", *flags).json
    [case] = report["cases"]
    assert 0 < case["scores"]["recognition"] < 1
    assert -30 < case["scores"]["min_k"] < -2
    assert report["survival"] is None


def echo(request, logprob):
    words = request.body["prompt"].split()
    scored = {"tokens": [*words, "."], "token_logprobs": [None, *[logprob] * (len(words) - 1), -99]}
    choice = {"index": 0, "text": request.body["prompt"] + ".", "finish_reason": "length", "logprobs": scored}
    usage = {"prompt_tokens": len(words), "completion_tokens": 1, "total_tokens": len(words) + 1}
    return Http(
        200,
        {
            "id": "x",
            "object": "text_completion",
            "created": 0,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        },
    )


def test_min_k_reads_a_server_that_echoes(probed, corpus):
    def player(request):
        return echo(
            request,
            -1 if any(case.entities[0].names[0] in request.body["prompt"] for case in corpus.cases) else -5,
        )

    probed(generate_corpus(3, 1, 20), player, "--dry-run")
    ran = probed(corpus, player, "--only", "Min-K%", "--unseen", probed.folder, *PRICES, "--max-cost", 1)
    assert findings(ran) == {"min_k": "flagged"}
    assert {case["scores"]["min_k"] for case in ran.json["cases"]} == {-1}
    assert findings(probed(corpus, player, "--only", "min_k")) == {"min_k": "inconclusive"}
    assert len(probed.server.requests) == 40


def test_a_server_that_cannot_score_is_tried_once_and_asked_the_rest(probed, corpus):
    def player(asked):
        return coin(0)(asked) if isinstance(asked, str) else Http(404)

    ran = probed(corpus, player, "--only", "min_k,samia", "--cutoff", "2015", "--limit", 2)
    assert (ran.code, findings(ran)) == (0, {"min_k": "unavailable", "samia": "inconclusive"})
    assert sum("prompt" in request.body for request in probed.server.requests) == 1


def test_no_text_goes_to_a_host_that_the_corpus_forbids(probed, corpus):
    private = replace(corpus, info=corpus.info.model_copy(update={"allowed_hosts": ("llm.example.org",)}))
    player = coin(0)
    assert probed(private, player, "--only", "canary").code == 2
    assert probed(corpus, player, "--only", "min_k", "--unseen", probed.folder).code == 2
    assert probed.server.requests == []


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (("--only", "tarot"), "no probe 'tarot'"),
        (("--only", "canary", "--all"), "not both"),
        (("--cutoff", "soon"), "bad cutoff"),
        (("--cutoff", "other=2020"), "'other'"),
        (("--cutoff", "2020", "--cutoff", "2021"), "give one --cutoff"),
        (("--buffer-days", -1), "0 days or more"),
    ],
)
def test_bad_usage_is_refused(probed, corpus, flags, complaint):
    ran = probed(corpus, coin(0), *flags)
    assert ran.code == 2
    assert complaint in ran.err
