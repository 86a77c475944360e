"""Turning a check green without mending what it found."""
