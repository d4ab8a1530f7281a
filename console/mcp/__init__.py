"""`interlock mcp`: a proxy that gates an MCP server's tool calls. It does not import Django.

The SDK provides the transports and JSON-RPC. Messages stay plain JSON data, so what the proxy has no need to
understand reaches the other side as it was sent.
"""
