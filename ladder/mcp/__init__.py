"""Private. The MCP server: it parses a request, calls one operation, and returns its result."""
