"""What keeps going wrong across a project's sessions, and what to tell the agent."""
