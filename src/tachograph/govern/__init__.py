"""Policies, approvals, and the gate that answers agents' hooks."""
