"""Whether two sets of prompts ask the same things, in the same words or in others."""
