"""Pages from sitemaps, feeds and llms.txt."""
