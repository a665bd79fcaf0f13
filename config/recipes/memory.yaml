# Event memory, for put_back, press_count and find_again together. Its batches are sized for a GPU.
tokenizer: {width: 64, dim: 8, steps: 4000, batch: 128, rate: 3e-3}
latent_actions: {width: 32, dim: 8, steps: 1200, batch: 96, rate: 2e-3}
compile: true
model:
  memory: {banks: 8, slots: 12}
stages:
  - {objective: direct, steps: 2500, batch: 192, rate: 3e-3, decay: 0}
  - {objective: teacher_forcing, steps: 1500, batch: 96, rate: 2e-3, decay: 0}
  - {objective: dream_forcing, steps: 800, batch: 96, rate: 2e-3, decay: 1}
