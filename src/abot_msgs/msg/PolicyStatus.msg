# What policy_node is doing. The executors follow only the task that is named here.
uint8 INACTIVE=0
uint8 IDLE=1
uint8 PREPARING=2
uint8 RUNNING=3

std_msgs/Header header
uint8 state

# Empty without a task.
string task_id
string instruction

# The task's seed, and how the policy acts: dream or direct.
uint64 seed
string mode

# Why the task ended, in the first status after it. Empty otherwise.
string ending
