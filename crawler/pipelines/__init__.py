"""One pipeline for each thing that is kept."""
