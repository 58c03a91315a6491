"""`hexalens serve`: a model as a REST endpoint and a page."""
