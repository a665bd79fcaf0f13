# A fault has ended a task. Base and arm brake, and follow that task no further.
std_msgs/Header header
string task_id
string node
string reason
