"""Proves a pack's claims with Z3, or finds the smallest case that breaks one."""
