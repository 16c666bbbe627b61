description: The prompt and system prompt of vllm-omni's one-word test. Like that test, it names no voice.
repeats: 30
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: london
    prompt: What is the capital of UK? Answer in one word
    expect: London
