"""The ROS side of a policy: its node, the lifecycle manager, and a client for tasks."""
