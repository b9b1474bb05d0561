"""Pictures, sound and reports that are written to files."""
