"""Faults to plant in patches, and names to paint on mammograms."""

import cv2
import numpy as np


def _point(random, grey, margin=40):
    return tuple(random.integers(margin, len(grey) - margin, 2).tolist())


def _overlaid(grey, shape, random):
    """Metal and lead letters: near white, with an edge as soft as film's."""
    cover = cv2.GaussianBlur(shape.astype(np.float32) / 255, (0, 0), 0.8)
    level = random.uniform(225, 255) + random.normal(0, 1.5, grey.shape)
    return (grey * (1 - cover) + np.maximum(level, grey) * cover).clip(0, 255).astype(np.uint8)


def blur(grey, random):
    return cv2.GaussianBlur(grey, (0, 0), random.uniform(1.5, 4))


def low_resolution(grey, random):
    side = len(grey) // int(random.integers(4, 9))
    return cv2.resize(cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA), grey.shape)


def emptiness(grey, random):
    return grey * (np.arange(len(grey)) < random.uniform(0.1, 0.35) * len(grey))


def saturation(grey, random):
    gain = 255 / np.percentile(grey[grey > 0], random.uniform(30, 70))
    return (grey * gain).clip(0, 255).astype(np.uint8)


def pin(grey, random):
    start, angle = np.array(_point(random, grey)), random.uniform(0, 2 * np.pi)
    end = start + random.uniform(70, 180) * np.array([np.cos(angle), np.sin(angle)])
    width = int(random.integers(3, 7))
    return _overlaid(grey, cv2.line(grey * 0, start, end.astype(int), 255, width), random)


def button(grey, random):
    shape = cv2.circle(grey * 0, _point(random, grey), int(random.integers(14, 45)), 255, -1)
    return _overlaid(grey, shape, random)


def clip(grey, random):
    corners = np.array(_point(random, grey)) + np.array([(0, 0), (8, 28), (16, 0)])
    return _overlaid(grey, cv2.polylines(grey * 0, [corners], False, 255, 4), random)


def text(grey, random):
    at, scale = (15, int(random.integers(50, len(grey) - 20))), random.uniform(0.8, 1.6)
    shape = cv2.putText(grey * 0, "L MLO 42", at, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, 2)
    return _overlaid(grey, shape, random)


def film_edge(grey, random):
    shape = grey * 0
    shape[: int(random.integers(8, 50))] = 255
    return _overlaid(grey, np.rot90(shape, int(random.integers(4))), random)


FAULTS = (blur, low_resolution, emptiness, saturation, pin, button, clip, text, film_edge)


def paint_name(grey, breast, name="DOE JANE", height_share=0.025, inside=0.3, row_share=0.5):
    """The picture with a white name across the skin line, and which pixels were painted."""
    font, height = cv2.FONT_HERSHEY_SIMPLEX, round(height_share * len(grey))
    scale, stroke = cv2.getFontScaleFromHeight(font, height), max(1, height // 8)
    width = cv2.getTextSize(name, font, scale, stroke)[0][0]
    rows = np.flatnonzero(breast.any(1))
    y = int(rows[round(row_share * (len(rows) - 1))])
    first, last = np.flatnonzero(breast[y])[[0, -1]]
    faces_right = first < grey.shape[1] - 1 - last
    x = last - inside * width if faces_right else first - (1 - inside) * width
    shape = cv2.putText(grey * 0, name, (round(x), y), font, scale, 255, stroke)
    return np.maximum(grey, shape), shape > 127
