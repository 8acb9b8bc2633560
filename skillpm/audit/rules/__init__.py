"""Rules judge facts. They read no file."""
