"""Read, check and write corpora."""
