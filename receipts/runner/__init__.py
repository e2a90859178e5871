"""The orchestrator: ask, store, grade, resume."""
