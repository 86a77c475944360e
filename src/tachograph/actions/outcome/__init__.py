"""How a tool call ended."""
