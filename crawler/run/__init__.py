"""One crawl as a whole: the root object, a page's step, checkpoints and the outcome."""
