"""The former home of these names."""

from receipts.metrics.pairs import FIGURES, Pair, Paired, Parting
from receipts.metrics.ranking import Conditions
from receipts.render.summary import ComparisonData as Comparison

__all__ = ["FIGURES", "Comparison", "Conditions", "Pair", "Paired", "Parting"]
