"""The crawl inside another program: in a thread of its own, with its pages as a stream."""
