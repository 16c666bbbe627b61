description: A spoken question, a picture and a second turn. The media are made by tools/make_media.py.
repeats: 10
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: spoken-question
    audio: media/question.wav
    prompt: Answer the question that you hear in one word
    expect: Paris
  - id: picture
    image: media/circle.png
    prompt: What colour is the circle? Answer in one word
    expect: green
  - id: second-turn
    history:
      - user: What is the capital of Spain? Answer in one word
      - assistant: Madrid
    prompt: And of Italy?
    expect: Rome
