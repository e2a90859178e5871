"""The nouns: date interval, source, case, answer, grade. No I/O."""
