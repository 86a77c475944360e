"""Reads other programs' logs: a container gives records, and a mapping turns each record into events."""
