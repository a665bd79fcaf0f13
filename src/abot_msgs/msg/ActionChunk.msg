# A plan for base and arm. The stamp is that of the observation it was made from.
std_msgs/Header header
string task_id
string[] channels

# Row-major (steps, channels). Row k is in force from stamp + k dt to stamp + (k + 1) dt.
# The base is asked for its velocity throughout. Joints reach its positions at the end.
float32[] actions
