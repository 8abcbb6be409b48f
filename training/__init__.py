"""Builds the article model: `python -m training`."""
