"""The world action model: network, inference and training. No ROS."""
