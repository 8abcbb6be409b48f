"""One crawl shared by many workers through Redis."""
