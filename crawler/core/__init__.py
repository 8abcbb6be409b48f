"""The vocabulary that every part shares: URLs, media types, reasons, errors and signals."""
