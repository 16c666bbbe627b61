"""vllm-omni's routes, request handling and reply builders on loopback, with no model behind them.

Fake: the engine's outputs, and the chat template with its tokenizer. Messages are parsed, and their media
decoded, by vLLM. Each stage's defaults come from the release's own deploy file, and its constraints from
the release's pipeline.
"""

import socket
import threading
from contextlib import contextmanager
from importlib.metadata import version
from inspect import getmodule
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import torch
import uvicorn
import vllm_omni
from fastapi import FastAPI
from vllm import SamplingParams
from vllm.entrypoints.openai.models.protocol import BaseModelPath
from vllm.entrypoints.openai.models.serving import OpenAIServingModels
from vllm.outputs import CompletionOutput, RequestOutput
from vllm.sampling_params import RequestOutputKind
from vllm.v1.engine.exceptions import EngineDeadError
from vllm_omni.config.pipeline_registry import resolve_pipeline_config
from vllm_omni.config.stage_config import resolve_deploy_yaml
from vllm_omni.entrypoints.omni_base import OmniBase
from vllm_omni.entrypoints.openai import api_server, serving_chat
from vllm_omni.entrypoints.openai.serving_chat import OmniOpenAIServingChat
from vllm_omni.entrypoints.openai.serving_speech import OmniOpenAIServingSpeech
from vllm_omni.entrypoints.openai.serving_speech_stream import OmniStreamingSpeechHandler
from vllm_omni.model_executor.models.qwen3_omni.pipeline import QWEN3_OMNI_PIPELINE
from vllm_omni.outputs import OmniRequestOutput

RELEASE = tuple(map(int, version("vllm-omni").split(".")[:2]))
chat_utils = getmodule(serving_chat.ConversationMessage)  # vLLM moved this module between the releases.
DEPLOY_FILES = Path(vllm_omni.__file__).parent / "deploy"
CHUNK_SAMPLES = (7_125, 48_000, 1_920)
SPEECH = 0.25 * torch.sin(torch.arange(sum(CHUNK_SAMPLES)) / 20)
_WITHOUT_A_MODEL = {"mm_processor": MagicMock(), "video_processor_name": None}


class Engine(OmniBase):
    """It answers with `text` and `audio`, and keeps the settings that each stage would have sampled with."""

    errored = False
    output_modalities = ("text", "audio")
    stage_configs = ()

    def __init__(self, pipeline_name):
        is_qwen3 = pipeline_name == QWEN3_OMNI_PIPELINE.model_type  # Its resolver wants a checkpoint.
        stages = (QWEN3_OMNI_PIPELINE if is_qwen3 else resolve_pipeline_config(pipeline_name)).stages
        deployed = resolve_deploy_yaml(DEPLOY_FILES / f"{pipeline_name}.yaml")["stages"]
        self.engine = SimpleNamespace(num_stages=len(stages))
        self.stage_names = [stage.model_stage for stage in stages]
        self.stage_configs = [
            SimpleNamespace(stage_type="llm", is_comprehension=stage.owns_tokenizer, engine_args={})
            for stage in stages
        ]
        self.sampling_constraints_list = [dict(stage.sampling_constraints) for stage in stages]
        self.default_sampling_params_list = [
            SamplingParams(**stage["default_sampling_params"]) for stage in deployed
        ]
        self.model_config, self.renderer, self.input_processor = MagicMock(), MagicMock(), MagicMock()
        self.renderer.render_chat_async = self._render_chat
        self.model_config.max_model_len = 65_536
        self.model_config.hf_config = SimpleNamespace(
            model_type=pipeline_name, talker_config=SimpleNamespace(speaker_id={"chelsie": 0, "ethan": 1})
        )
        self.model_config.configure_mock(
            allowed_local_media_path="", allowed_media_domains=None, multimodal_config=None
        )
        self.model_config.configure_mock(is_multimodal_model=True, enable_prompt_embeds=False)
        self.vllm_config = MagicMock(kv_transfer_config=None)
        self.request_states = {}
        self.text, self.audio, self.finish_reason, self.failure = "London", SPEECH, "stop", None
        self.rate, self.text_finish_reason = 24_000, "stop"
        self.received = 0
        self.asked = 0
        self.sampled = []
        self.prompts = []

    def resolve_entry_stage_id(self, _input_modalities):
        return 0

    async def _render_chat(self, conversations, *_, **__):
        self.received += 1
        model = SimpleNamespace(get_placeholder_str=lambda modality, _: f"<{modality}>")
        with patch.multiple(chat_utils.BaseMultiModalItemTracker, **_WITHOUT_A_MODEL, model_cls=model):
            turns, media, _ = await chat_utils.parse_chat_messages_async(
                conversations[0], self.model_config, "string"
            )
        return [turns], [{"prompt": str(turns), "prompt_token_ids": [0], "turns": turns, "media": media}]

    async def abort(self, _request_id):
        pass

    async def check_health(self):
        if isinstance(self.failure, EngineDeadError) and self.asked:
            raise self.failure

    async def generate(self, *, prompt, sampling_params_list, **_):
        self.asked += 1
        self.prompts.append(prompt)
        resolved = self.resolve_sampling_params_list(sampling_params_list)
        self.sampled.append(dict(zip(self.stage_names, resolved, strict=True)))
        if self.text is not None:
            yield _output("text", self.text_finish_reason, text=self.text)
        is_streamed = resolved[-1].output_kind is RequestOutputKind.DELTA
        *early, last = (
            self.audio.split(CHUNK_SAMPLES, -1) if is_streamed and self.audio is not None else [self.audio]
        )
        for chunk in early:
            yield _output("audio", None, audio=chunk, rate=self.rate)
        if self.failure:
            raise self.failure
        yield _output("audio", self.finish_reason, audio=last, rate=self.rate)


class SpeechEngine(Engine):
    """Qwen3-TTS's Base checkpoint, which clones voices and has no thinker."""

    def __init__(self):
        super().__init__("qwen3_tts")
        self.text = None
        self.model_config.model = "/nonexistent/checkpoint"
        self.model_config.hf_config.tts_model_type = "base"
        self.model_config.hf_config.talker_config = SimpleNamespace()
        for config, name in zip(self.stage_configs, self.stage_names, strict=True):
            config.engine_args = SimpleNamespace(model_stage=name)


class Chat(OmniOpenAIServingChat):
    def _effective_chat_template_kwargs(self, request):
        return {}


def _output(modality, finish_reason, text="", audio=None, rate=None):
    completion = CompletionOutput(0, text, [0], None, None, finish_reason=finish_reason)
    if audio is not None:
        completion.multimodal_output = {"audio": audio, "sr": rate}
    is_last = finish_reason is not None
    stage = RequestOutput("request", "", [0], None, [completion], is_last)
    return OmniRequestOutput.from_stage_output(
        stage, request_id="request", final_output_type=modality, finished=is_last
    )


@contextmanager
def serving(engine, name, root):
    """The URL of a server that lists this engine's model as `name`, loaded from `root`."""
    models = OpenAIServingModels(engine, [BaseModelPath(name, root)])
    app = FastAPI()
    app.include_router(api_server.router)
    app.state.engine_client, app.state.openai_serving_models = engine, models
    app.state.enable_server_load_tracking = False
    app.state.args = SimpleNamespace(log_error_stack=False)
    app.state.openai_serving_chat = Chat(
        engine_client=engine,
        models=models,
        response_role="assistant",
        online_renderer=MagicMock(**{"validate_chat_template.return_value": None}),
        request_logger=None,
        chat_template=None,
        chat_template_content_format="auto",
    )
    if engine.text is None:
        app.state.openai_serving_speech = OmniOpenAIServingSpeech(
            engine_client=engine, models=models, request_logger=None, model_name=name
        )
        app.state.openai_streaming_speech = OmniStreamingSpeechHandler(app.state.openai_serving_speech)
    if RELEASE >= (0, 32):
        app.state.openai_realtime_handler = api_server.OpenAIRealtimeHandler()
    else:
        app.state.openai_serving_realtime = SimpleNamespace(engine_client=engine)
    server = app.state.server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(30)
