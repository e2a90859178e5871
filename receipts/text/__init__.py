"""Pure helpers that normalise, match and mask text."""
