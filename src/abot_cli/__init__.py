"""The `abot` command."""
