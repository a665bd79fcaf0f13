# What one executor has in force during the control step that starts at the stamp, after limits.
std_msgs/Header header
string task_id
string[] channels
float32[] values

# Why the executor gave the task up. Empty while it follows the task.
string fault
