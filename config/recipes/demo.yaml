# Trains the shipped `demo` checkpoint from nothing, on a CPU.
tokenizer: {width: 64, dim: 8, steps: 8000, batch: 32, rate: 3e-3}
latent_actions: {width: 32, dim: 8, steps: 2500, batch: 32, rate: 2e-3}
compile: true
stages:
  - {objective: direct, steps: 2000, batch: 64, rate: 3e-3, decay: 0.4, history: false}
  - {objective: teacher_forcing, steps: 3500, batch: 32, rate: 1.5e-3, decay: 0}
  - {objective: dream_forcing, steps: 2200, batch: 32, rate: 1.5e-3, decay: 1}
