"""Writing skills, and finding out why one is not working."""
