"""What a session changed and checked, in rows that are small enough for the index."""
