"""A long session is diagnosed in parts, so that its events are not all in memory, nor read again when it grows."""
