"""Rules that find knowledge of the future in a text, with no model."""
