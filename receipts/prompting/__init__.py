"""Turn a view of a case into the exact messages. The view has no outcome in it."""
