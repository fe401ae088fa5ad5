"""Evaluates a pack: on one case to get its plan, or on unknowns to get terms."""
