"""A session as chapters, for reading."""
