"""Tells a URL's own answer from that of an outage or a lost login, and waits those out."""
