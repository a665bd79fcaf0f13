# The future that the policy imagined. The stamp is that of the observation it was made from.
std_msgs/Header header
string task_id

# rgb8. Each frame_id is a camera name, and each stamp is the time that the frame predicts.
sensor_msgs/Image[] images
