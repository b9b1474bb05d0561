"""What a style has learned: immutable values, validated once."""
