"""The releases that `record.py` has written."""

import json
import lzma
import shutil
from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/python.json"))


def snapshot(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def entries(name, section=None):
    """Parameters for a test: `release, key, value` for each entry of a snapshot."""
    found = []
    for release in RELEASES:
        recorded = snapshot(release, name)
        found += [(release, *entry) for entry in (recorded[section] if section else recorded).items()]
    return {"argvalues": found, "ids": [f"{release.name} {key}" for release, key, _ in found]}


def copy_inputs(release, folder):
    shutil.copytree(release / "inputs", folder, dirs_exist_ok=True)


def copy_database(release, path):
    Path(path).write_bytes(lzma.decompress((release / "receipts.db.xz").read_bytes()))
    return Path(path)
