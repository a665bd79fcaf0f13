"""`abot bench`: the time and memory of a chunk, stage by stage."""
