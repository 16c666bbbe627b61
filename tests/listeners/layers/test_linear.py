"""The linear layers against the plain product."""

import os
import subprocess
import sys

import pytest
import torch
from torch.nn.functional import gelu, linear

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.linear import has_vnni, make_linear
from evalkit.listeners.layers.precision import choose_precision

needs_vnni = pytest.mark.skipif(not has_vnni(), reason="no VNNI")
TYPES = [
    (torch.float32, 1e-5),
    pytest.param(torch.bfloat16, 0.01, marks=pytest.mark.skipif(not cpu.BFLOAT16, reason="no bfloat16")),
    pytest.param(torch.int8, 0.02, marks=needs_vnni),
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def error(got, wanted):
    assert got.shape == wanted.shape
    return float((got - wanted).norm() / wanted.norm())


@pytest.mark.parametrize(("precision", "tolerance"), TYPES, ids=str)
@pytest.mark.parametrize("shape", [(1, 96), (3, 11, 96), (2, 32, 40), (5, 7)], ids=str)
def test_a_layer_gives_the_product_for_any_shape(precision, tolerance, shape):
    weight, bias, rows = torch.randn(50, shape[-1]), torch.randn(50), torch.randn(shape)
    layer, wanted = make_linear(weight, bias, precision), linear(rows, weight, bias)
    assert error(layer(rows), wanted) < tolerance
    assert error(layer(rows, then_gelu=True), gelu(wanted)) < tolerance


@needs_vnni
def test_in_int8_a_row_does_not_depend_on_its_batch():
    layer, row = make_linear(torch.randn(50, 96), None, torch.int8), torch.randn(1, 96)
    together = layer(torch.cat([row, 1e4 * torch.randn(40, 96), torch.zeros(1, 96)]))
    assert error(together[:1], layer(row)) < 1e-3
    assert together[-1].abs().max() < 1e-12


@needs_vnni
def test_in_int8_one_huge_input_leaves_the_others_their_precision():
    weight, rows = torch.randn(50, 768), torch.randn(20, 768)
    weight[:, 5], rows[:, 5] = 0, 100
    assert error(make_linear(weight, None, torch.int8)(rows), linear(rows, weight)) < 0.1


@pytest.mark.skipif(not cpu.BFLOAT16, reason="Only a newer CPU can act as the older ones.")
@pytest.mark.parametrize(
    ("instructions", "chosen"),
    [("AVX2", "float32"), ("AVX512_CORE", "float32"), ("AVX512_CORE_VNNI", "int8")],
)
def test_int8_is_chosen_only_where_it_cannot_overflow(instructions, chosen):
    code = (
        f"from {choose_precision.__module__} import *; print(choose_precision('auto', torch.device('cpu')))"
    )
    limits = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": instructions}
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | limits, text=True)
    assert said.strip() == f"torch.{chosen}"
