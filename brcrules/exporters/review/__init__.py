"""One offline HTML page for a release review."""
