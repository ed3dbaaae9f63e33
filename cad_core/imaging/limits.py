"""Sizes past which a file is refused, all well above any real mammogram or stack."""

MAX_SIDE_PX = 20_000
MAX_FRAME_PIXELS = 150_000_000
MAX_FRAMES = 1_000
MAX_FILE_BYTES = 8 * 2**30
MAX_INFLATED_BYTES = 512 * 2**20
LEAST_MM, MOST_MM = 0.005, 2
"""Beyond these, a stated size of a pixel is not believed."""


def check_size(rows: int, columns: int, frames: int) -> None:
    if min(rows, columns, frames) < 1:
        raise ValueError("the image has no pixels")
    if max(rows, columns) > MAX_SIDE_PX or rows * columns > MAX_FRAME_PIXELS:
        raise ValueError(
            f"the image is too large: {columns} x {rows} pixels, where the limits are "
            f"{MAX_SIDE_PX:,} a side and {MAX_FRAME_PIXELS // 10**6} million in all"
        )
    if frames > MAX_FRAMES:
        raise ValueError(f"the image is too large: {frames:,} frames, over {MAX_FRAMES:,}")
