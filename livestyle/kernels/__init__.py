"""The compiled loops. Their sources are in ext/."""
