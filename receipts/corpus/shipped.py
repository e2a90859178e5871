"""The folders that ship with the package."""

from pathlib import Path


def shipped(name: str) -> Path:
    """`prompts` or `corpora`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "_shipped" / name
    return installed if installed.is_dir() else package.parent / name
