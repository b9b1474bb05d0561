"""What is played back, and when: the restyled parts and everything around them."""
