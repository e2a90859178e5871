"""Whether a benchmark is inside the part of a corpus that was tuned on."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from receipts.audit.overlap.counts import OverlapCounts, count_overlap
from receipts.audit.overlap.requests import read_prompts
from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.corpus import Corpus
from receipts.domain.notes import Section
from receipts.render.console import as_text, render_section


@dataclass(frozen=True)
class Overlap(OverlapCounts):
    """Counts only: no word of a prompt, so it is safe to publish."""

    @property
    def flags(self) -> str | None:
        """The flags of `receipts run` that select clean held-out cases. None if no flags do."""
        return "--split measure" if self.held_out and not self.held_out_repeats else None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"contaminated": self.contaminated, "flags": self.flags}

    def __rich__(self) -> RenderableType:
        return render_section(Section(title="Overlap", lines=tuple(filter(None, self._lines()))))

    def __str__(self) -> str:
        return as_text(self)

    def _lines(self) -> list[str]:
        unsplit = f", in cases with no split {self.unsplit:,}" if self.unsplit else ""
        return [
            f"Rows {self.rows:,}, distinct requests {self.distinct:,}, wrappers found {self.wrappers:,}",
            f"In fit {self.fit:,}, in search {self.search:,}, in measure {self.measure:,}{unsplit}, "
            f"absent {self.absent:,}",
            f"Found only by a trial's name or registry number: {self.renamed:,}" if self.renamed else "",
            f"CONTAMINATED: {self.contaminated:,} of {self.distinct:,} requests were fitted or searched on."
            if self.contaminated
            else "No request was found in fit or search. A free paraphrase would not be found.",
            "Cases with no split are contamination too if you tuned on them." if self.unsplit else "",
            self._advice(),
        ]

    def _advice(self) -> str:
        if self.flags:
            return f"For the corpus's held-out cases ({self.held_out:,}), run with: {self.flags}"
        if not self.held_out:
            return "The corpus holds nothing out; `receipts corpus split` makes a measure split."
        return (
            f"Of the {self.held_out:,} cases in measure, the corpus repeats {self.held_out_repeats:,} in fit "
            "or search. Fix that with `receipts corpus split --reassign`, then run with: --split measure"
        )


def overlap(benchmark: CorpusLike, corpus: CorpusLike, *, encoding: str | None = None) -> Overlap:
    """Count a benchmark's requests in each split of a corpus. Nothing is written.

    Args:
        benchmark: A text file with a prompt on each line, or a corpus.
        corpus: The corpus whose `fit` and `search` splits were tuned on.
        encoding: The files' encoding, if it cannot be detected.

    Returns:
        Counts only, and no word of a prompt.
    """
    path = None if isinstance(benchmark, Corpus) else Path(benchmark).expanduser()
    is_file = path and not path.is_dir() and (path.exists() or path.suffix)
    rows = read_prompts(path, encoding) if path and is_file else load_corpus(benchmark, encoding)
    return Overlap(**asdict(count_overlap(rows, load_corpus(corpus, encoding))))
