"""The host tiler of a pack as one C++17 header."""
