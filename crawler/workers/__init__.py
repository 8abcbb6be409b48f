"""The processes that parse pages, away from the engine."""
