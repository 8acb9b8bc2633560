"""Manifest, lock and agents, and the one plan and apply that changes them."""
