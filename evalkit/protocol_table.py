"""The protocols that `--protocol` takes, each with the place of its `Protocol` object.

The places are given as text, so that `--help` can list the names without importing an HTTP client.
"""

PROTOCOL_TABLE = {
    "vllm-omni": "evalkit.endpoints.chat:VLLM_OMNI",
    "vllm-omni-speech": "evalkit.endpoints.speech:VLLM_OMNI_SPEECH",
    "openai-speech": "evalkit.endpoints.speech:OPENAI_SPEECH",
    "openai-chat": "evalkit.endpoints.chat:OPENAI_CHAT",
    "dashscope": "evalkit.endpoints.chat:DASHSCOPE",
    "realtime": "evalkit.endpoints.realtime:REALTIME",
    "vllm-omni-speech-stream": "evalkit.endpoints.speech_stream:SPEECH_STREAM",
}
