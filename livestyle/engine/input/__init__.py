"""What the musician plays: notes, bars and hands."""
