from pathlib import Path

from tests.reasoner import reason
from tests.toy import against


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_same_seed_gives_the_same_bytes_and_nothing_is_overwritten(cli):
    first = cli("corpus", "generate", "--seed", 5, "--difficulty", "medium", "-n", 8, "--out", "a", "--json")
    assert (first.json["cases"], first.json["unknowable"]) == (8, 2)
    assert cli("corpus", "generate", "--seed", 5, "--difficulty", 3, "-n", 8, "--out", "b").code == 0
    again = cli("corpus", "generate", "--seed", 6, "--out", "a")
    assert again.code == 2 and "already holds" in again.err
    assert contents("a") == contents("b")


def test_a_bad_difficulty_writes_nothing(cli):
    ran = cli("corpus", "generate", "--difficulty", 9, "--out", "a")
    assert ran.code == 2 and "1 to 5" in ran.err and not Path("a").exists()


def test_a_reasoner_proves_every_knowable_case(cli, serve):
    cli("corpus", "generate", "--difficulty", 4, "-n", 48, "--out", "fiction")
    server = serve(lambda request: reason(request.question, request.sources))
    counts = cli("run", "fiction", *against(server), "--json").run["counts"]
    assert (counts["proven"], counts["abstained"]) == (42, 6)


def test_the_audit_finds_no_leak(cli):
    cli("corpus", "generate", "--difficulty", 5, "-n", 24, "--out", "fiction")
    assert {case["level"] for case in cli("audit", "fiction", "--json").json["cases"]} == {"identity"}
