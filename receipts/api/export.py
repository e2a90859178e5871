"""Write runs to one file that others can check."""

from collections.abc import Sequence
from pathlib import Path

from receipts.api.stored import named_runs, open_store
from receipts.domain.errors import InputError
from receipts.files.output import write_output
from receipts.runner.exported import Export, exported_run
from receipts.text.display import counted


def export(
    runs: str | Sequence[str] = (),
    *,
    out: str | Path,
    labels: Sequence[str] = (),
    db: str | Path | None = None,
) -> Path:
    """Write runs to one readable file, which anyone with the same corpus can give to `grade`.

    The file holds the answers, the rulings, the settings and the corpus's digest. It holds no source text
    beyond the answers' quotes, no transcript, and no key or server's address.

    Args:
        runs: Ids, models or `latest`. By default, every run.
        out: The file to write, as JSON.
        labels: A name for each run in the file, in place of its model's.
        db: The database.

    Returns:
        The path of the file.
    """
    labels = [labels] if isinstance(labels, str) else labels
    with open_store(db) as store:
        chosen = named_runs(store, runs)
        if labels and len(labels) != len(chosen):
            raise InputError(f"give one --label for each of the {counted(len(chosen), 'run')}, or none")
        if len({run.grader.corpus_hash for run in chosen}) > 1:
            raise InputError("these runs are on different corpora; export those of each corpus separately")
        names = labels or [run.model for run in chosen]
        exported = Export(
            receipts_export=1,
            corpus=chosen[0].corpus,
            corpus_digest=chosen[0].grader.corpus_hash,
            runs=tuple(exported_run(store, run, name) for run, name in zip(chosen, names, strict=True)),
        )
    return write_output(out, exported.lines())
