"""The recorder, and what every way of capturing shares."""
