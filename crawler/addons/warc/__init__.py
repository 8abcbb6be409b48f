"""The crawl as a WARC file. Workers import from here too, so this file imports nothing."""
