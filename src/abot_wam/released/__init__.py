"""The authors' released checkpoints and plain Wan2.2 weights, as checkpoints of ours."""
