"""The linear layers against the plain product."""

import os
import subprocess
import sys

import pytest
import torch
from torch.nn.functional import gelu, linear

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.linear import FloatLinear, Int8Linear, rounded_weights

needs_int8 = pytest.mark.skipif(not cpu.ONEDNN, reason="no AVX2")
LARGEST_PRODUCTS = """
import torch
from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.linear import Int8Linear, _rotation, rounded_weights

cpu.BFLOAT16 = False  # No CPU that lacks VNNI has it.
signs = torch.randn(70, 24, 32, generator=torch.manual_seed(0)).sign()
signs[0] = 1
extremes = (signs @ _rotation(32, torch.float32).T / 32**0.5).flatten(1)
layer = Int8Linear(rounded_weights(extremes), None)
for rows in (extremes[:1], extremes):
    print(float((layer(rows) - rows @ extremes.T).abs().max() / 768))
"""
TYPES = [
    (torch.float32, 1e-5),
    pytest.param(torch.bfloat16, 0.01, marks=pytest.mark.skipif(not cpu.BFLOAT16, reason="no bfloat16")),
    pytest.param(torch.int8, 0.02, marks=needs_int8),
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def make_linear(weight, bias, precision):
    if precision == torch.int8:
        return Int8Linear(rounded_weights(weight), bias)
    return FloatLinear(weight.to(precision), bias.to(precision))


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


@needs_int8
def test_in_int8_a_row_does_not_depend_on_its_batch():
    layer, row = make_linear(torch.randn(50, 96), None, torch.int8), torch.randn(1, 96)
    together = layer(torch.cat([row, 1e4 * torch.randn(40, 96), torch.zeros(1, 96)]))
    assert error(together[:1], layer(row)) < 1e-3
    assert together[-1].abs().max() < 1e-12


@needs_int8
def test_in_int8_one_huge_input_leaves_the_others_their_precision():
    weight, rows = torch.randn(50, 768), torch.randn(20, 768)
    weight[:, 5], rows[:, 5] = 0, 100
    assert error(make_linear(weight, None, torch.int8)(rows), linear(rows, weight)) < 0.1


@pytest.mark.process
@needs_int8
@pytest.mark.parametrize("instructions", ["AVX2", "AVX512_CORE"])
def test_in_int8_the_largest_products_do_not_overflow_without_vnni(instructions):
    limited = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions}
    errors = subprocess.check_output([sys.executable, "-c", LARGEST_PRODUCTS], env=limited, text=True)
    assert max(map(float, errors.split())) < 0.02
