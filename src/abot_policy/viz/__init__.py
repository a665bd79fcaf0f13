"""What viz_node draws."""
