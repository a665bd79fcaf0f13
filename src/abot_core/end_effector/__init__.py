"""Runs a checkpoint that commands the tool on a robot that takes joint targets."""
