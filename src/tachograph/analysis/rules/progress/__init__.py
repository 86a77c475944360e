"""Getting nowhere."""
