"""Models that are small, and hold no training row."""
