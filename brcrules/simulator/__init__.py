"""Runs the kernel of a pack on a model of GM and UB, and compares the outcome with NumPy."""
