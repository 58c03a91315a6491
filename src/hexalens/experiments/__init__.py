"""`hexalens examine`: comparisons that cost too much for every run."""
