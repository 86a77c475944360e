"""Untrue reports, beyond those that the rules in `claims/check` find."""
