"""Running, testing and serving skills."""
