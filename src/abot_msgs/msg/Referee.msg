# Simulation only: how far the task in the current scene has come.
uint64 seed
uint8 stages_done
bool success
bool failed
