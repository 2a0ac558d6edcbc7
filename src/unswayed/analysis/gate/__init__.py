"""Whether a run may replace its baseline."""
