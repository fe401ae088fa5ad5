"""`check`: runs a folder's host and kernel on shapes picked from the tiler's own answers, and reports what breaks."""
