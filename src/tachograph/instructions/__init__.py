"""What the agent was told, by whom, and with what standing."""
