"""What an import made, and all that it set aside."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text

from receipts.authoring.importing.evidence import Withheld
from receipts.corpus.summary import CorpusSummary
from receipts.text.display import printable


@dataclass(frozen=True)
class ImportResult:
    folder: Path
    summary: CorpusSummary
    withheld: tuple[Withheld, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        withheld = [
            {
                "case": one.case,
                "source": one.source,
                "status": one.status.value,
                "published": str(one.published) if one.published else None,
                "decision_date": str(one.decision_date),
            }
            for one in self.withheld
        ]
        return {
            "folder": str(self.folder),
            **self.summary.to_dict(),
            "withheld": withheld,
            "notes": list(self.notes),
        }

    def __rich__(self) -> Text:
        return Text(str(self))

    def __str__(self) -> str:
        lines = [str(self.summary)]
        if self.withheld:
            lines += [f"\nKept out of the evidence, as late sources ({len(self.withheld):,}):"]
            lines += [f"  {one}" for one in self.withheld]
        if self.notes:
            lines += ["\nNotes:", *(f"  {note}" for note in self.notes)]
        if self.summary.cases:
            lines += [f"\nWrote {self.folder}. To look for leaks: receipts audit {self.folder}"]
        else:
            file = self.folder / "sources.jsonl"
            lines += [f"\nWrote only {file}. For a corpus, import a table of cases with --sources {file}"]
        return printable("\n".join(lines))
