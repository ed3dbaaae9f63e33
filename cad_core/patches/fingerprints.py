"""Near duplicates: pictures whose texture agrees, whatever their size, grey scale or mirroring."""

from __future__ import annotations

import cv2
import numpy as np

from cad_core.imaging.resample import resize

BYTES = 32
_MOST_DIFFERING_BITS = 36
_NEIGHBOURS = 6


def fingerprint(grey: np.ndarray) -> bytes:
    """Whether each of 16 x 16 places is brighter than those beside it; zeros if there is little."""
    small = resize(grey, 64, 64)
    x, y, width, height = cv2.boundingRect(small)
    if min(width, height) < 16:
        return bytes(BYTES)
    cells = resize(small[y : y + height, x : x + width].astype(np.float32), 18, 18)
    # Differencing both ways cancels smooth slopes and straight edges, which all breasts share.
    curve = np.array([-1, 2, -1], np.float32)
    bits = cv2.sepFilter2D(cells, -1, curve, curve)[1:-1, 1:-1] > 0.01
    return np.packbits(bits).tobytes() if bits.sum() > 56 else bytes(BYTES)


def near_duplicates(prints: np.ndarray) -> np.ndarray:
    """Pairs of indices into (N, 32) bytes, the earlier first.

    Only prints that share one of their 16 rows are compared, so the time grows as N log N.
    """
    usable = np.flatnonzero(prints.any(1))
    mirrored = np.packbits(np.unpackbits(prints[usable], 1).reshape(-1, 16, 16)[..., ::-1], -1)
    both = np.concatenate([prints[usable], mirrored.reshape(-1, BYTES)])
    owner, words = np.tile(usable, 2), both.view(np.uint64)
    pairs = [np.empty((0, 2), int)]
    for row in both.view(np.uint16).T:
        order = np.argsort(row, kind="stable")
        for step in range(1, _NEIGHBOURS + 1):
            same_row = np.flatnonzero(row[order[step:]] == row[order[:-step]])
            first, second = order[same_row], order[same_row + step]
            near = np.bitwise_count(words[first] ^ words[second]).sum(1) <= _MOST_DIFFERING_BITS
            pairs.append(np.stack([owner[first[near]], owner[second[near]]], 1))
    found = np.unique(np.sort(np.concatenate(pairs), 1), axis=0)
    return found[found[:, 0] != found[:, 1]]
