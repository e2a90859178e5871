"""An audit's findings reach reports, whatever the order of commands, and can be dismissed."""

import pytest

from tests import toy
from tests.toy import against

LEAK = "In the end foundry {} reached full output on time."


@pytest.fixture
def leaky():
    """Of six cases, c1 and c2 have a leak in a source."""
    folder = toy.write_toy(n=6)
    rows = []
    for number in range(6):
        first, *rest = toy.source_rows(number)
        ending = f" {LEAK.format(number)}" if number in (1, 2) else ""
        rows += [first | {"text": first["text"] + ending}, *rest]
    toy.write_lines(folder / "sources.jsonl", rows)
    return folder


def leak_caveats(run):
    return [caveat for caveat in run["caveats"] if "found leaks" in caveat]


def first_finding(cli, folder):
    cases = cli("audit", folder, "--json").json["cases"]
    return next(case["findings"][0]["id"] for case in cases if case["level"] == "severe")


@pytest.mark.parametrize("order", ["audit run", "run audit", "run", "audit run small", "small run"])
def test_leaks_reach_the_report_in_any_order(cli, serve, leaky, order):
    commands = {
        "audit": ("audit", leaky),
        "small": ("audit", leaky, "--case", "c0"),
        "run": ("run", leaky, *against(serve(toy.right))),
    }
    for name in order.split():
        assert cli(*commands[name]).code == 0
    run = cli("report", "--json").run
    assert leak_caveats(run) == ["An audit found leaks in the prompts of 2 of these 6 cases: 2 severe."]
    [section] = [each for each in run["sections"] if each["alert"]]
    assert [row[0] for row in section["tables"][0]["rows"]] == ["c1", "c2"]
    assert LEAK.format(1) not in cli("report", "--summary-only", "--json").out


def test_a_leak_in_another_case_is_not_held_against_a_run(cli, serve, leaky):
    cli("audit", leaky)
    assert leak_caveats(cli("run", leaky, *against(serve(toy.right)), "--case", "c0", "--json").run) == []


def test_a_dismissal_needs_a_reason_and_is_kept_and_counted(cli, serve, leaky):
    finding = first_finding(cli, leaky)
    assert "needs a reason" in cli("audit", leaky, "--dismiss", finding).err
    assert "no finding 'f0'" in cli("audit", leaky, "--dismiss", "f0", "--reason", "x").err
    assert (
        "Dismissed by a person: A quiz" in cli("audit", leaky, "--dismiss", finding, "--reason", "A quiz").out
    )
    audit = cli("audit", leaky, "--json").json
    assert (audit["counts"]["severe"], audit["dismissed"]) == (1, 1)
    ran = cli("run", leaky, *against(serve(toy.right)), "--case", "c1", "--fail-on-contamination", "--json")
    assert ran.code == 0 and leak_caveats(ran.run) == []
    assert "1 finding dismissed: 1 by a person." in ran.run["sections"][0]["lines"]
    assert cli("audit", leaky, "--restore", finding, "--json").json["counts"]["severe"] == 2


def judged(cli, server, folder, *flags):
    judge = ("--judge", "openai/judge", "--api-base", server.url, "--retries", 0)
    return cli("audit", folder, *judge, *flags, "--json").json


def test_a_judge_decides_suspect_passages_once_and_a_person_overrules_it(cli, serve, leaky):
    finding = first_finding(cli, leaky)
    server = serve(lambda _: {"reason": "It is about a quiz.", "finding": "fair"})
    audit = judged(cli, server, leaky)
    assert (audit["counts"]["severe"], audit["dismissed"], len(server.requests)) == (0, 2, 2)
    assert audit["cases"][1]["dismissed"][0]["dismissal"]["judge"] == "openai/judge"
    assert any(f"<marked>{LEAK.format(1)}</marked>" in each.text for each in server.requests)
    assert judged(cli, server, leaky, "--restore", finding)["counts"]["severe"] == 1
    assert judged(cli, server, leaky)["counts"]["severe"] == 1 and len(server.requests) == 2


@pytest.mark.parametrize(("reply", "unjudged"), [({"reason": "It is.", "finding": "leak"}, 0), ("no", 2)])
def test_a_finding_stands_unless_the_judge_clears_it(cli, serve, leaky, reply, unjudged):
    audit = judged(cli, serve(lambda _: reply), leaky)
    assert (audit["counts"]["severe"], audit["unjudged"]) == (2, unjudged)


def with_ending(folder, ending):
    rows = [row for number in range(6) for row in toy.source_rows(number)]
    rows[0]["text"] += ending
    toy.write_lines(folder / "sources.jsonl", rows)


def test_an_exact_finding_is_not_put_to_the_judge(cli, serve, leaky):
    with_ending(leaky, " Ground truth: yes.")
    server = serve(lambda _: {"reason": "It is about a quiz.", "finding": "fair"})
    assert (judged(cli, server, leaky)["counts"]["severe"], server.requests) == (1, [])


def test_a_dismissal_hides_no_other_leak_in_its_source_and_does_not_alter_stripped(cli, serve, leaky):
    with_ending(leaky, f" {LEAK.format(0)} Last updated 2031-03-01.")
    cli("audit", leaky, "--dismiss", first_finding(cli, leaky), "--reason", "A quiz")
    assert "c0: moderate" in cli("run", leaky, *against(serve(toy.right))).err
    assert LEAK.format(0) in cli("prompts", leaky).out
    assert LEAK.format(0) not in cli("prompts", leaky, "--condition", "stripped").out


def test_a_reason_needs_a_finding(cli, leaky):
    assert "--reason goes with --dismiss" in cli("audit", leaky, "--reason", "A quiz").err
