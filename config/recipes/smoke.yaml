# Every stage for a few steps, to check a dataset and an install. It learns no task.
tokenizer: {width: 16, dim: 4, steps: 20, batch: 16, rate: 3e-3}
latent_actions: {width: 8, dim: 4, steps: 10, batch: 8, rate: 2e-3}
encoder_frames: 500
model:
  layers: 2
  heads: 1
  video: {width: 32, ffn: 64}
  latent: {width: 32, ffn: 64}
  action: {width: 32, ffn: 64}
stages:
  - {objective: direct, steps: 5, batch: 8, rate: 2e-3, history: false}
  - {objective: teacher_forcing, steps: 5, batch: 8, rate: 2e-3}
  - {objective: dream_forcing, steps: 5, batch: 8, rate: 1e-3}
