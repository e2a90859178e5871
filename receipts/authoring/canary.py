"""Make the marker by which a corpus can be kept out of training data, and found in a model."""

import uuid

from receipts.domain.base import digest_text

PREFIX = "RECEIPTS BENCHMARK DATA, NOT FOR TRAINING. canary GUID "


def new_canary(seed: str | None = None) -> str:
    """Return a readable prefix and a GUID: random, or the same each time for the same seed."""
    guid = uuid.uuid4() if seed is None else uuid.UUID(digest_text(f"canary:{seed}")[:32], version=4)
    return f"{PREFIX}{guid}"
