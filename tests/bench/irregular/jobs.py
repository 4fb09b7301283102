"""Kernels of the kinds that a compiler finds hard: their launch shapes, inputs and checks."""

from pathlib import Path

import numpy as np
from job import Job, Suite, matches, sample, uniform
from numpy import float16, float32, int32, uint8

BLOCK = 256


def register_tiles(large: bool) -> Job:
    n = 4096 if large else 768
    a, b = uniform(n, n), uniform(n, n, low=-1)
    some = sample(n)
    arguments = {"n": int32(n), "a": a, "b": b, "result": np.zeros_like(a)}
    return Job((n // 128, n // 128), (BLOCK, 1), arguments, matches(a[some].astype(float) @ b, at=some))


def fft(large: bool) -> Job:
    blocks, points = 1 << (16 if large else 11), 512
    signal = uniform(blocks, 2 * points, low=-1)
    twiddles = np.exp(-2j * np.pi * np.arange(points // 2) / points).astype(np.complex64).view(float32)
    some = sample(blocks)
    want = np.fft.fft(signal[some].astype(float).view(complex)).view(float)
    arguments = {"twiddles": twiddles, "signal": signal, "result": 0 * signal}
    return Job((blocks,), (BLOCK,), arguments, matches(want, at=some))


def wavefront(large: bool) -> Job:
    blocks, letters = 1 << (16 if large else 11), 64
    first, second = (uniform(blocks, letters, high=4).astype(int32) for _ in range(2))
    some, steps = sample(blocks), np.arange(letters + 1)
    row = np.tile(steps, (some.size, 1))
    for y in range(letters):
        from_above = np.minimum(row[:, :-1] + (first[some, y, None] != second[some]), row[:, 1:] + 1)
        row = np.minimum.accumulate(np.insert(from_above, 0, y + 1, axis=1) - steps, axis=1) + steps
    arguments = {"first": first, "second": second, "result": np.zeros(blocks, int32)}
    return Job((blocks,), (letters,), arguments, matches(row[:, -1], at=some, tolerance=0))


def degrees(large: bool) -> Job:
    edges, nodes = 1 << (25 if large else 20), 1 << (22 if large else 18)
    start, end, weights = (uniform(edges, high=high).astype(int32) for high in (nodes, nodes, 10))
    want = np.bincount(start, weights, nodes) + np.bincount(end, weights, nodes)
    arguments = {"edges": int32(edges), "from": start, "to": end, "weights": weights, "result": np.zeros(nodes, int32)}
    return Job((edges // BLOCK,), (BLOCK,), arguments, matches(want, tolerance=0))


def binary_search(large: bool) -> Job:
    n, size = 1 << (24 if large else 19), 1_000_000
    table, keys = np.sort(uniform(size)), uniform(n)
    some = sample(n, 4096)
    arguments = {"n": int32(n), "size": int32(size), "sorted": table, "keys": keys, "result": np.zeros(n, int32)}
    return Job((n // BLOCK,), (BLOCK,), arguments, matches(np.searchsorted(table, keys[some]), at=some, tolerance=0))


def blend_bytes(large: bool) -> Job:
    n = 1 << (26 if large else 21)
    over, under, opacity = (uniform(n, channels, high=256).astype(uint8) for channels in (3, 3, 1))
    curve = (255 * np.linspace(0, 1, 256) ** 0.45).astype(uint8)
    some = sample(n, 4096)
    alpha = opacity[some].astype(int)
    want = curve[(over[some] * alpha + under[some] * (255 - alpha) + 127) // 255]
    arguments = {"n": int32(n), "over": over, "under": under, "opacity": opacity, "curve": curve, "result": 0 * over}
    return Job((n // BLOCK,), (BLOCK,), arguments, matches(want, at=some, tolerance=0))


def insertion_sort(large: bool) -> Job:
    n, window = 1 << (22 if large else 17), 25
    samples, some = uniform(n + window), sample(n, 4096)
    want = np.median(samples[some[:, None] + np.arange(window)], axis=1)
    arguments = {"n": int32(n), "window": int32(window), "samples": samples, "result": np.zeros(n, float32)}
    return Job((n // BLOCK,), (BLOCK,), arguments, matches(want, at=some, tolerance=0))


def packed_halves(large: bool) -> Job:
    pairs, terms = 1 << (24 if large else 17), 64
    coefficients, values = (
        uniform(terms, low=-1).astype(float16),
        uniform(2 * pairs, low=-0.7, high=0.7).astype(float16),
    )
    some = sample(2 * pairs, 4096)
    want = np.polyval(coefficients.astype(float), values[some].astype(float))
    sizes = {"pairs": int32(pairs), "terms": int32(terms)}
    arguments = sizes | {"coefficients": coefficients, "values": values, "result": np.zeros_like(values)}
    return Job((pairs // BLOCK,), (BLOCK,), arguments, matches(want, at=some, tolerance=3e-3))


def oscillators(large: bool) -> Job:
    blocks, steps = 1 << (15 if large else 9), 32
    phases, some = uniform(blocks, BLOCK, low=-3, high=3), sample(blocks, 64)
    want = phases[some].astype(float)
    for _ in range(steps):
        want += 0.1 + 0.05 * (np.sin(np.roll(want, 1, 1) - want) + np.sin(np.roll(want, -1, 1) - want))
    arguments = {"steps": int32(steps), "phases": phases, "result": 0 * phases}
    return Job((blocks,), (BLOCK,), arguments, matches(want, at=some, tolerance=1e-4))


def chords(large: bool) -> Job:
    n, count = 1 << (23 if large else 18), 128
    spheres, rays = uniform(count, 3) * np.array([1, 1, 0.4], np.float32), uniform(n, 2)
    some = sample(n, 4096)
    inside = spheres[:, 2].astype(float) ** 2 - ((rays[some, None].astype(float) - spheres[:, :2]) ** 2).sum(2)
    want = 2 * np.sqrt(inside.clip(0)).sum(1)
    arguments = {"n": int32(n), "count": int32(count), "spheres": spheres, "rays": rays, "result": np.zeros(n, float32)}
    return Job((n // BLOCK,), (BLOCK,), arguments, matches(want, at=some, tolerance=1e-4))


JOBS = (
    register_tiles,
    fft,
    wavefront,
    degrees,
    binary_search,
    blend_bytes,
    insertion_sort,
    packed_halves,
    oscillators,
    chords,
)
SUITE = Suite(Path(__file__).parent, {job.__name__: job for job in JOBS})
