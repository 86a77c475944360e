"""A read-only MCP server over the record."""
