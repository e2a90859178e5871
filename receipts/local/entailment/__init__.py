"""Does one text follow from another? A local model, run by ONNX Runtime."""

from receipts.local.entailment.engine import Entailer, Inference

__all__ = ["Entailer", "Inference"]
