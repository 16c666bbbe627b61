"""Faults that are made on purpose, to test the judge and to fit it. `catalogue.py` lists them."""
