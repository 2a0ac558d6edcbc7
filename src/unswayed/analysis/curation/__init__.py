"""Choosing, from probing runs, the items on which models give in."""
