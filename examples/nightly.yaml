# evalkit nightly examples/nightly.yaml
suite: one-word
endpoint: http://localhost:8091
samples: 200
wait: 1800  # seconds for the server to load its weights
panel: turbo
tags:
  model: qwen3-omni
canary_seed: 42
# max_wrong: 0.15  # holds with or without a baseline
# keep_audio_nights: 30
