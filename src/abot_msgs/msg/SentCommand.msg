# What one executor has in force during the control step that starts at the stamp, after limits.
std_msgs/Header header
string task_id
string[] channels
float32[] values

# No chunk has a row for this step.
bool idle

# A limit changed the chunk's row.
bool limited

# The executor will still be moving the robot when the step ends.
bool moving
