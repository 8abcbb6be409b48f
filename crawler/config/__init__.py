"""What the user asked for: arguments, seeds and settings, each checked before anything is fetched."""
