# Direct tokens alone: the quickest proof that a task can be learned. Run the result with --mode direct.
tokenizer: {width: 64, dim: 8, steps: 4000, batch: 32, rate: 3e-3}
latent_actions: {width: 32, dim: 8, steps: 1000, batch: 32, rate: 2e-3}
compile: true
model:
  window: {history: 1}
stages:
  - {objective: direct, steps: 2000, batch: 64, rate: 3e-3, decay: 0.4}
