"""Discharges obligations with Z3. It knows terms, and nothing of packs, kernels or C++."""
