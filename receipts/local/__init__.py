"""The models that run on this machine: a small chat model and an entailment model."""
