"""Serves any policy over WebSocket. Nothing here imports torch."""
