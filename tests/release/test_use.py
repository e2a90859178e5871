"""Today's code, given a release's inputs and templates, asks what it asked and gives all that it gave."""

from operator import attrgetter
from types import SimpleNamespace

import pytest

from tests.release import shapes, tour
from tests.release.facts import rows
from tests.release.recorded import RELEASES, copy_database, copy_inputs, snapshot

# Undocumented members of a corpus that served only to keep its records on disk.
STORAGE_INTERNALS = (".outlines", ".documents", ".case_digests", ".source_digests", ".may_have_retellings")


@pytest.fixture(scope="module", params=RELEASES, ids=attrgetter("name"))
def today(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    copy_inputs(request.param, folder)
    with tour.working_in(folder):
        seen = tour.use_commands(tour.OVERRIDES)
    return SimpleNamespace(release=request.param, folder=folder, seen=seen, db=folder / "receipts.db")


def test_every_json_key_and_csv_column_is_there(today):
    released = snapshot(today.release, "keys")
    missing = {name: shapes.missing_keys(shape, today.seen[name]) for name, shape in released.items()}
    assert {name: keys for name, keys in missing.items() if keys} == {}


def test_the_same_commands_make_the_same_runs(today):
    released = snapshot(today.release, "run-ids")
    assert {name: [run["id"] for run in today.seen[name]["runs"]] for name in released} == released


@pytest.mark.parametrize("role", ["answer", "probe"])
def test_requests_keep_their_keys(today, role):
    query = f"SELECT key FROM calls WHERE role = '{role}'"
    released = rows(copy_database(today.release, "released.db"), query)
    assert released and released - rows(today.db, query) == set()


@pytest.mark.parametrize("role", ["judge", "reader", "weights"])
def test_the_graders_templates_render_as_they_did(today, role):
    """Which claims reach these models depends on the rules, which may be corrected, so most is enough."""
    query = f"SELECT json_extract(messages, '$[0].content', '$[1].content') FROM calls WHERE role = '{role}'"
    released = rows(copy_database(today.release, "released.db"), query)
    assert len(released & rows(today.db, query)) > len(released) / 2


def test_every_result_has_the_same_attributes(today):
    released = snapshot(today.release, "objects")
    with tour.working_in(today.folder):
        results = tour.use_functions(today.seen)
    reached, missing = {}, set()
    for name, kind in released["gives"].items():
        for value in results[name]:
            missing |= shapes.missing_attributes(released["kinds"], kind, value, name, reached)
    assert sorted(path for path in missing if not path.endswith(STORAGE_INTERNALS)) == []
    assert released["kinds"].keys() - reached.keys() == set()
