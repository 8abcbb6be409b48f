"""Runs the scripts of the pages that need it, in Chromium or Splash."""
