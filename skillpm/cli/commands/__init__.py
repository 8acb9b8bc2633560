"""One module a command, named after it, each with a `command` in it."""
