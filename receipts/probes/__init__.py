"""Probes for memory. A probe is calls under conditions, and a statistic."""
