"""Records from pages that are on disk already."""
