"""The one report, for packs and operator folders, and the forms in which it is written."""
