"""The index: a SQLite file that remembers pages between crawls, and can be searched."""
