"""From a session to a diagnosis."""
