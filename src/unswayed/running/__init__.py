"""Putting a study to a model, and keeping what comes back."""
