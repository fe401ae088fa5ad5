"""How much brcrules takes. Each limit is far above real use; docs/limits.md lists them."""

# Packs
PACK_BYTES = 1 << 20
PACK_NESTING = 100
EXTENDS_DEPTH = 32
LIST_LENGTH = 4096
EXPANSION_STEPS = 1_000_000
INTEGER_BITS = 128
SEARCH_STEPS = 1 << 20

# Cases
RANK = 32
INPUTS = 16
EXTENT = (1 << 63) - 1
