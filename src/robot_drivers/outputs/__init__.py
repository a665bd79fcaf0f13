"""Sends motions to controllers: one module for each `interface` of a robot file."""
