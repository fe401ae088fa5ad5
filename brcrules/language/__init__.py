"""The rule language: from the text of a pack to its checked decision graph."""
