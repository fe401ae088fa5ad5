"""Decides the claims of any subject over a space: samples, a proof for each region, smallest counterexamples."""
