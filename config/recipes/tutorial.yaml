# The whole cascade from a few hundred episodes, on one core.
tokenizer: {width: 64, dim: 8, steps: 3000, batch: 32, rate: 3e-3}
latent_actions: {width: 32, dim: 8, steps: 800, batch: 32, rate: 2e-3}
augmentation: {copies: 8, shift: 0.06, state_noise: 0.1}
compile: true
model:
  window: {history: 1}
# The direct tokens learn the task cheaply. The cascade shares their weights, and needs few steps more.
stages:
  - {objective: direct, steps: 2000, batch: 64, rate: 3e-3, decay: 0.4}
  - {objective: dream_forcing, steps: 400, batch: 24, rate: 8e-4, decay: 0.8}
