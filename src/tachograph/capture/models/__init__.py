"""Calls to models, seen on their way through HTTP."""
