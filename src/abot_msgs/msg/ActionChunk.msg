# A plan for base and arm. The stamp is that of the observation it was made from.
std_msgs/Header header
string task_id
string[] channels

# Control steps from the stamp to row 0.
uint32 delay

# Leading rows that were already committed, and that the policy was given.
uint32 committed

# Whether the robot is meant to stop after the last row, and wait for the next chunk.
bool rests

# Row-major (steps, channels). Each row is in force for one control step.
# The base is asked for its velocity throughout. Joints reach its positions at the end.
float32[] actions

# Seconds that the policy took, and from the stamp until the chunk went out. 0 in a checked plan.
float32 inference_time
float32 latency
