"""What a crawl found: one HTML page about the whole site, and a few lines about one URL."""
