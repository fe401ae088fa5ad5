"""Compares a pack with a real tiler: with its recorded results, or with the running program."""
