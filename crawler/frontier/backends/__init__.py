"""Where a frontier is kept: in SQLite for one machine, or in Redis for many."""
