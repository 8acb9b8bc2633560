"""Adopting the skills that other tools installed. Their files are only ever read."""
