# DELE-w0.5 at the paper's width, for a GPU. The paper gives no depth, encoder sizes or schedule.
vision: {encoder: facebook/dinov3-vitb16-pretrain-lvd1689m, size: 128}
text_encoder: Qwen/Qwen3-0.6B
noise_bias: 1
model:
  layers: 12
  heads: 8
  head_dim: 128
  video: {width: 1024, ffn: 4096}
  latent: null
  action: {width: 1024, ffn: 4096}
  freq_dim: 256
  patch: [1, 1]
  text: joint
  pooled_text: false
  prediction: velocity
  window: {history: 1}
  timing: {horizon: 60, stride: 12, prefix: 4, max_prefix: 8}
  dream_steps: [60]
sampling:
  action: {steps: 10}
stages:
  - {objective: future_state, steps: 50000, batch: 128, rate: 3e-4}
