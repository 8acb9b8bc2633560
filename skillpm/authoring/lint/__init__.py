"""Checks of skills against the Agent Skills spec and good practice. `checker` runs them all."""
