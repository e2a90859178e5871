"""The door to models: any litellm model, the embedded one and the entailment model."""
