"""Find leaks in prompts and runs, and make views of a case without them."""
