"""Bytes to links, article and fingerprints. Runs in the parse workers and imports nothing from Scrapy."""
