"""From an answer to a grade, with judges passed in."""
