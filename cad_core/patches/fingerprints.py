"""Near duplicates: pictures whose texture agrees, whatever their size, grey scale or mirroring."""

import cv2
import numpy as np

from cad_core.imaging.resample import resize

BYTES = 32
_MOST_DIFFERING_BITS = 36
_NEIGHBOURS = 6
_MIRRORED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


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
    plain = prints.take(usable, 0)
    both = np.concatenate([plain.view(np.uint16), _MIRRORED.take(plain).view(np.uint16).byteswap()])
    words = np.ascontiguousarray(both.view(np.uint64).T)
    pairs = []
    for row in both.T:
        row = np.ascontiguousarray(row)
        order = np.argsort(row, kind="stable")
        # In this order neighbours lie side by side, and half a print rules out nearly all of them.
        row, (one, other) = row.take(order), words[1:3].take(order, 1)
        for step in range(1, _NEIGHBOURS + 1):
            apart = np.bitwise_count(one[step:] ^ one[:-step])
            apart += np.bitwise_count(other[step:] ^ other[:-step])
            likely = np.flatnonzero((apart <= _MOST_DIFFERING_BITS) & (row[step:] == row[:-step]))
            first, second = pair = order[[likely, likely + step]]
            apart = np.bitwise_count(words[:, first] ^ words[:, second]).sum(0)
            pairs.append(pair[:, apart <= _MOST_DIFFERING_BITS])
    earlier, later = np.sort(np.tile(usable, 2)[np.concatenate(pairs, 1)], 0)
    found = np.sort((earlier * len(prints) + later)[earlier != later])
    return np.stack(np.divmod(found[np.diff(found, prepend=-1) > 0], len(prints)), 1)
