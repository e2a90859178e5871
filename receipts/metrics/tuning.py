"""How often the held-out cases have been tried."""

from receipts.domain.run import RunRecord
from receipts.store import Store


def prompt_versions(store: Store, record: RunRecord) -> int | None:
    """The prompts that this database has seen tried on this run's `measure` cases. None if it has none.

    Corpora are matched by name, since a change to a corpus's wording changes its hash too.
    """
    held_out = {result.case.id for result in record.results if result.case.split == "measure"}
    if not held_out:
        return None
    versions: set[tuple[str, int]] = set()
    for run in store.runs.all():
        if run.prompt_hash is None or run.corpus != record.run.corpus:
            continue
        version = (run.prompt_hash, run.asking.examples)
        if version not in versions and any(
            case in held_out for case, _ in store.runs.slots(run, errors=False)
        ):
            versions.add(version)
    return len(versions)
