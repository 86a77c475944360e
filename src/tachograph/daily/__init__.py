"""The ordinary questions: what changed, who wrote a line, whether a branch is sound, what it all cost."""
