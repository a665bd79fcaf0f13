"""Robot files, observations, limits and datasets. No torch, no ROS."""
