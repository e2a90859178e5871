"""Import, build, generate and split corpora."""
