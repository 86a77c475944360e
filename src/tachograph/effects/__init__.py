"""What a session did to the world: typed facts, each citing its events."""
