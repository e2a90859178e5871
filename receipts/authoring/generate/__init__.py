"""Generate fictional trials, whose verdicts follow from their evidence by fixed rules."""
