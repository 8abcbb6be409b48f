"""Checks the links, assets and anchors of the pages that a crawl fetches."""
