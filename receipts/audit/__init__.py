"""Find leaks without a model, and make sanitised views."""
