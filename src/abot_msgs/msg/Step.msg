# What the policy is given at one step of a task. The stamp is the start of that control step.
# With the task's PolicyStatus and each ActionChunk's committed rows, that is all of its input.
std_msgs/Header header
string task_id

# Counts from 0 without gaps. Control steps in which the robot waits for a chunk get no number.
uint32 number

# The stamp of the Observation. It is later than the step's if the step's own was lost.
builtin_interfaces/Time observed

# What was in force in the step before, by channel. At step 0, which the policy takes without it,
# that is the executors' hold.
float32[] executed
