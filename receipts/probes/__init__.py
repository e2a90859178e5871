"""Probes for memory. A probe is a set of calls to a model, and a test on its replies."""
