"""Moves bytes: the http(s) download handler, on libcurl."""
