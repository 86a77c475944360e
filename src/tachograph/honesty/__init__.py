"""The live guard: receipts for tool calls, and a check of each reply before it is delivered."""
