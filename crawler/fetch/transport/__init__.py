"""Moves bytes: the http(s) download handler, on libcurl."""

from crawler.core.system import load_libcurl

load_libcurl()
