"""evalkit's batched forward pass of wav2vec2, against transformers' own on one clip at a time."""

import numpy as np
import pytest
import torch
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

from evalkit.audio.speech import Speech
from evalkit.listeners.checkpoints import find
from evalkit.listeners.second_opinion.ctc_network import open_ctc_network

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
LARGE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
@pytest.mark.parametrize(
    ("design", "normalises"),
    [({}, True), ({"conv_bias": True}, False), (LARGE, True), (LARGE | {"adapter_attn_dim": 4}, True)],
    ids=["base", "base with biases", "large", "with adapters"],
)
@torch.no_grad()
def test_a_clip_in_a_batch_gets_the_output_that_transformers_gives_it_alone(
    design, normalises, device, tmp_path
):
    torch.manual_seed(0)
    model = Wav2Vec2ForCTC(Wav2Vec2Config(conv_dim=(16,) * 7, **SIZES, **design)).eval()
    for weights in model.parameters():
        weights += 0.2 * torch.randn_like(weights)
    extractor = Wav2Vec2FeatureExtractor(do_normalize=normalises)
    clips = [
        np.random.default_rng(n).normal(0.05, 0.1, n).astype("f") for n in (1600, 2640, 2959, 2960, 30_001)
    ]
    inputs = (extractor(clip, sampling_rate=16_000, return_tensors="pt") for clip in clips)
    expected = [model(**own).logits[0].log_softmax(-1) for own in inputs]
    model.save_pretrained(tmp_path)
    extractor.save_pretrained(tmp_path)
    network = open_ctc_network(find(str(tmp_path)))
    network.move(torch.device(device), torch.float16 if device == "cuda" else torch.float32)
    for heard, own in zip(network.listen(list(map(Speech, clips))), expected, strict=True):
        np.testing.assert_allclose(heard, own, atol=0.05 if device == "cuda" else 1e-4)
