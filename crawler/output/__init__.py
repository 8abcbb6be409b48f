"""What the user sees: feeds, progress and the summary."""
