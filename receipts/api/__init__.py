"""The public Python functions. `receipts/__init__.py` lists what is public."""
