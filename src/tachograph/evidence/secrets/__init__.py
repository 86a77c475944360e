"""What a secret looks like: a value of a known shape, or one that its name, its place or its command gives away."""
