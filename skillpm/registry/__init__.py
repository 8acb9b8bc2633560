"""The static index: building, searching and advisories."""
