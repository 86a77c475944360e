"""Small things that went wrong in a session. They are no findings, but one that recurs is a lesson."""
