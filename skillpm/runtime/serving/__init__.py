"""Skills over MCP. Only this package imports the `mcp` extra."""
