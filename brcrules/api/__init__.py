"""The public functions that take either subject, a pack or an operator's folder, and hand it to its own code."""
