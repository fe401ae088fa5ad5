"""Evaluates a pack on many cases at once, with NumPy."""
