"""The running belief about which style is being played."""
