"""Joins the two kinds of subject: `diff` and `conform` on an operator's folder, and `lift`."""
