"""Shaders' images through the Python package and hybctl."""

import json
from pathlib import Path

import hyb
import numpy as np
import pytest
from PIL import Image
from rig import output_of, refusal_of, shell

COPY = """#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1) uniform writeonly image2D target;
layout(push_constant) uniform P { float lod; };
void main() {
  ivec2 p = ivec2(gl_GlobalInvocationID.xy);
  imageStore(target, p, textureLod(source, (p + 0.5) / imageSize(target), lod));
}"""

LOOK = """TextureCube<float> sky; Texture2DArray<uint2> table; SamplerState how; RWBuffer<float> found;
[numthreads(1, 1, 1)] void main() {
  found[0] += sky.SampleLevel(how, float3(0.25, -1, 0), 0);
  found[1] = table[uint3(2, 0, 1)].y;
}"""

PIXELS = np.random.default_rng(1).integers(0, 256, (12, 20, 4), np.uint8)
SKY = np.arange(24, dtype=np.float32).reshape(6, 2, 2)
TABLE = np.arange(12, dtype=np.uint16).reshape(2, 1, 3, 2)


@pytest.fixture(autouse=True)
def sources(folder):
    (folder / "copy.comp").write_text(COPY)
    (folder / "look.hlsl").write_text(LOOK)


def sharpened(pixels, amount):
    padded = np.pad(pixels.astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
    rows = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4
    blurred = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 4
    return np.dstack([np.clip(pixels + amount * (pixels - blurred), 0, 255)[..., :3], pixels[..., 3]])


def test_a_filter_agrees_with_numpy(anywhere):
    target = anywhere.empty_image((12, 20))
    anywhere.compile(Path("sharpen.comp"))["main"](args=(1.5, anywhere.image(PIXELS), target))
    np.testing.assert_allclose(target.numpy(), sharpened(PIXELS, 1.5), atol=0.501)


def test_each_level_is_an_image_that_a_shader_can_write(context):
    copy = context.compile(Path("copy.comp"))["main"]
    values = PIXELS[..., 0].astype(np.float32)
    pyramid = context.image(values, levels=3)
    for level in (1, 2):
        copy(args=(level - 1, pyramid, pyramid.level(level)))
    np.testing.assert_allclose(pyramid.level(2).numpy(), values.reshape(3, 4, 5, 4).mean((1, 3)))


def test_repeats_and_graphs_follow_their_images_and_samplers(context):
    look = context.compile(Path("look.hlsl"))["main"]
    skies, table = [context.image(SKY * scale, kind="cube") for scale in (1, 10)], context.image(TABLE, "rg16ui")
    found = context.empty_image(2, "r32f", kind="1d")
    graph = context.record(hyb.Steps().launch(look, 1, args=(hyb.Input(0), table, hyb.Input(1), found)))
    for _ in range(5):
        for sky in skies:
            look(1, args=(sky, table, hyb.Sampler(), found))
            look(1, args=(sky, table, hyb.Sampler("nearest"), found))
            graph(sky, hyb.Sampler(reduction="min"))
        context.synchronize()
    assert found.numpy().tolist() == [5 * 11 * (13.75 + 15 + 12), 11]


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda context: context.image(PIXELS[..., :3]), "add a fourth channel"),
        (lambda context: context.image(PIXELS / 255, "rgba8"), "stored as uint8"),
        (lambda context: context.image(PIXELS, "rg8"), "has 2 channels"),
        (lambda context: context.empty_image((4, 4), "rgba32"), "not an image format"),
        (lambda context: context.empty_image((4, 4), levels=4), "from 1 to 3 levels"),
        (lambda context: context.empty_image((6, 4, 3), kind="cube"), "square faces"),
        (lambda context: hyb.Image(context.zeros(3, np.uint32), (2, 2), "rgba8"), "takes 16 bytes"),
        (lambda _: hyb.Sampler(address="wrap"), "one of clamp, repeat"),
        (lambda context: context.compile(Path("copy.comp"))["main"](args=(0, PIXELS, None)), "not a hyb.Image"),
    ],
)
def test_what_is_no_image_is_refused(context, make, problem):
    with pytest.raises(hyb.Error, match=problem):
        make(context)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_hybctl_filters_a_png_of_any_kind(device, mode):
    Image.fromarray(PIXELS).convert(mode).save("in.png")
    output_of(
        f"hybctl run sharpen.comp --device {device} amount=2 source=@in.png target=like:source --save target=o.png"
    )
    given = np.asarray(Image.open("in.png").convert("RGBA"))
    np.testing.assert_allclose(np.asarray(Image.open("o.png")), sharpened(given, 2), atol=0.501)


def copied(rest):
    return output_of(f"hybctl run copy.comp --device cpu {rest}")


def test_hybctl_keeps_sixteen_bits():
    grey = PIXELS.view(np.uint16)[..., 0].copy()
    Image.fromarray(grey).save("in.png")
    copied("lod=0 source=@in.png target=like:source --image target=r16 --save target=o.png")
    np.testing.assert_array_equal(np.asarray(Image.open("o.png")), grey)


@pytest.mark.parametrize("name", ["bgra8", "rgba8_srgb", "rgba16f", "rgba32f"])
def test_hybctl_takes_a_png_through_a_format_and_back(name):
    Image.fromarray(PIXELS).save("in.png")
    copied(f"lod=0 source=@in.png target=like:source --image source={name} --save target=o.png")
    np.testing.assert_array_equal(np.asarray(Image.open("o.png")), PIXELS)


def test_hybctl_warns_of_a_png_that_no_viewer_would_show(folder):
    Image.fromarray(PIXELS).save("in.png")
    (folder / "colours.hlsl").write_text(
        """Texture2D<float3> source; RWTexture2D<float3> target;
        [numthreads(8, 8, 1)] void main(uint2 p : SV_DispatchThreadID) { target[p] = source[p]; }"""
    )
    command = "hybctl run colours.hlsl --device cpu source=@in.png target=like:source --save target=o.png"
    hidden = shell(command)
    assert hidden.status == 0
    assert "alpha is 0 throughout" in hidden.err
    assert shell(f"{command} --image target=rgb32f").err == ""
    np.testing.assert_array_equal(np.asarray(Image.open("o.png")), PIXELS[..., :3])


def test_hybctl_makes_levels_that_keep_the_mean():
    Image.fromarray(PIXELS).save("in.png")
    copied("lod=9 source=@in.png target=zeros:1x1 --image source=rgba32f,levels=all --save target=o.npy")
    np.testing.assert_allclose(np.load("o.npy")[0, 0], PIXELS.mean((0, 1)) / 255, rtol=1e-5)


def test_hybctl_gives_cubes_layers_texel_buffers_and_samplers():
    np.save("sky.npy", SKY)
    np.save("table.npy", TABLE)
    printed = output_of(
        "hybctl run look.hlsl --device cpu --grid 1 sky=@sky.npy table=@table.npy found=[100,0] "
        "--sampler how=nearest,repeat --print found --json"
    )
    assert json.loads(printed)["outputs"]["found"] == [115, 11]


@pytest.mark.parametrize(
    ("rest", "problem"),
    [
        ("source=zeros:9 target=like:source", "its shape is HEIGHTxWIDTH"),
        ("target=like:source source=@in.png", "before it"),
        ("source=@in.png target=like:source --image source=r8", "is coloured"),
        ("source=@in.png target=like:source --image source=rgba8ui", "read as uint32"),
        ("source=@in.png target=like:source --image source=levels=9", "at most 5 levels"),
        ("source=@in.png target=like:source --sampler target=nearest", "takes no sampler"),
        ("source=[[300]] target=like:source --image source=r8", "300 does not fit uint8"),
    ],
)
def test_hybctl_refuses_what_does_not_suit(rest, problem):
    Image.fromarray(PIXELS).save("in.png")
    assert problem in refusal_of(f"hybctl run copy.comp --device cpu lod=0 {rest}")
