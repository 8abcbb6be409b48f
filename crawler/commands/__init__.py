"""Commands for `scrapy` and `site-crawler`. All are imported on every run, so they import little."""

from crawler.console.head_start import start_worker_if_needed
from crawler.core.system import prepare_console

start_worker_if_needed()  # Under `scrapy`, only the settings come before this.
prepare_console()
