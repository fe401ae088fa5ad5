"""A rule engine and prover for the tiling of broadcast operators."""
