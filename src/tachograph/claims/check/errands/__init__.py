"""The rules for claims about deeds, and about what a lookup found."""
