"""Commands for `scrapy` and `site-crawler`. All are imported on every run, so they import little."""
