"""Turn graded answers into numbers. An undefined figure is None, never 0."""
