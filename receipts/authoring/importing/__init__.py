"""Make a corpus from the files that a team already has."""
