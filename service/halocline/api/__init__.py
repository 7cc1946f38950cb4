"""REST and WebSocket, on FastAPI."""
