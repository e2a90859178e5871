"""Write a small corpus to start from: invented cases that run as they are, and settings with comments."""

import json
from pathlib import Path

from receipts.authoring.canary import new_canary
from receipts.corpus.write import FILES, write_files


def write_starter(folder: Path, name: str) -> None:
    """Copy the example in `starter/`, with this name and a canary of its own."""
    canary, quoted, texts = new_canary(), json.dumps(name, ensure_ascii=False), {}
    for file in FILES:
        text = (Path(__file__).with_name("starter") / file).read_text("utf-8")
        texts[file] = text.replace("CANARY", canary).replace('"starter"', quoted)
    write_files(texts, folder)
