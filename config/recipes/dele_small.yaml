# DELE-w0.5 for a CPU. Run the result with --mode direct. `objective: direct` leaves the future out.
vision: {encoder: facebook/dinov2-small, size: 56}
compile: true
model:
  latent: null
  patch: [1, 1]
  text: joint
  window: {history: 1}
  timing: {horizon: 60, stride: 4, prefix: 2, max_prefix: 4}
  dream_steps: [12]
stages:
  - {objective: future_state, steps: 2400, batch: 48, rate: 3e-3, decay: 0.4}
