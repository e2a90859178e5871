"""The public Python functions. `public.py` lists them."""
