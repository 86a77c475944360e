"""From a reply to typed statements about the agent's own finished work."""
