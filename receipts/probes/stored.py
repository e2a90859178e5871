"""Moved."""

from receipts.probes.battery import StoredProbe, flagged_names, put_probed, stored_probes, stored_recalls

__all__ = ["StoredProbe", "flagged_names", "put_probed", "stored_probes", "stored_recalls"]
