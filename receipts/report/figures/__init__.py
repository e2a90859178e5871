"""A run's figures, one topic to a module. A figure that is undefined is None, never 0."""
