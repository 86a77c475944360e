"""Hijacks and leaks."""
