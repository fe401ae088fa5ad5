"""The one term language: integers and conditions over unknowns. Packs and C++ are both read into it."""
