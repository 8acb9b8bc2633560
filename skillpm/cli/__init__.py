"""One small module a command: parse, ask, print."""
