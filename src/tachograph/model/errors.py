"""The one exception that is meant for a person to read."""


class TachographError(Exception):
    """Wrong usage or unreadable input. The message is one sentence that names the cause."""
