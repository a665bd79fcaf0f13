# What the robot sensed at the start of one control step. The stamp is that start.
std_msgs/Header header

# rgb8, at the size that the policy sees. Each frame_id is a camera name from the robot file.
sensor_msgs/Image[] images

# In the order of the robot's channels: base velocity (m/s, rad/s), then positions (rad or m).
float32[] state
