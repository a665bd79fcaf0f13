# A node's sign of life, 25 times a second and whenever its problem changes.
string node

# Why the node cannot serve a task now. Empty if it can.
string problem
