"""What each tool call does, and how it ended."""
