"""ROS nodes between a policy and a robot, and the simulated robot."""
