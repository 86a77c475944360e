"""Comparing one run with another."""
