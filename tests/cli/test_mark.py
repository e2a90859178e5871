from pathlib import Path

from tests.metrics.made import put_run


def test_a_marked_run_stays_and_is_labelled_everywhere(cli):
    put_run("PP", "a")
    put_run("PU", "b")
    assert cli("mark", "a", "contaminated", "--reason", "trained on the file").code == 0
    for command in (
        ["report"],
        ["report", "--markdown"],
        ["report", "--json"],
        ["compare"],
        ["compare", "--json"],
    ):
        out = " ".join(cli(*command).out.split())
        assert "contaminated" in out and "trained on the file" in out
    for command in (["report", "--csv"], ["runs"], ["show", "a", "c0"]):
        assert "contaminated" in cli(*command).out
    cli("report", "--html", "r.html")
    assert "a [contaminated]" in Path("r.html").read_text("utf-8")


def test_superseding_does_not_hide_contamination_but_clearing_does(cli):
    put_run("PP")

    def labels(label):
        return [mark["label"] for mark in cli("mark", "m", label, "--reason", "why", "--json").json["marks"]]

    assert labels("contaminated") == ["contaminated"]
    assert labels("superseded") == ["contaminated", "superseded"]
    assert labels("cleared") == []


def test_a_mark_needs_a_reason_and_a_known_label(cli):
    put_run("PP")
    assert cli("mark", "m", "superseded", "--reason", " ").code == 2
    assert cli("mark", "m", "clean", "--reason", "why").code == 2
    assert cli("report", "--json").run["marks"] == []
