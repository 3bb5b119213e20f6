"""Private. The HTTP protocols, and the transport that they share."""
