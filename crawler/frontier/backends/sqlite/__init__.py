"""The backend of a crawl in one process: a SQLite file in JOBDIR, or a temporary one."""
