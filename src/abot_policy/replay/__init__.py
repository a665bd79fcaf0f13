"""Reruns a bag through checkpoints, and reports what they do. None of it needs ROS."""
