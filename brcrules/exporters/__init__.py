"""A pack printed as C++, as a graph, or as a page for a review."""
