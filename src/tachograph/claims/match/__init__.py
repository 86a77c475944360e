"""Which effects a statement speaks of, and when they bear it out."""
