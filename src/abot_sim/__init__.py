"""MuJoCo robots, tasks, scripted experts and evaluation. No torch, no ROS."""
