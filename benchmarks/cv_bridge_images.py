"""Compares abot's image decoding with cv_bridge's: python benchmarks/cv_bridge_images.py PYTHON.

PYTHON is an interpreter that has cv_bridge, such as Debian's with python3-cv-bridge. That cv_bridge
ignores `step`, so it gets each padded picture without the padding.
"""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from types import SimpleNamespace

import cv2
import numpy as np

BAYER = [f"bayer_{order}" for order in ("rggb", "bggr", "gbrg", "grbg")]
CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, **dict.fromkeys(BAYER, 1)}
ENCODINGS = {f"{name}{bits}": (n, bits) for name, n in CHANNELS.items() for bits in (8, 16)}
ENCODINGS |= dict.fromkeys(("yuv422", "uyvy", "yuv422_yuy2", "yuyv"), (2, 8))
SIZES = (6, 8), (17, 22), (48, 64)


def answer() -> None:
    """In the other interpreter: RGB pixels for each message, or None if cv_bridge refuses."""
    from cv_bridge import CvBridge, CvBridgeError

    bridge, results = CvBridge(), []
    for fields in json.load(sys.stdin):
        message = SimpleNamespace(**fields | {"data": bytes.fromhex(fields["data"])})
        read = bridge.compressed_imgmsg_to_cv2 if "format" in fields else bridge.imgmsg_to_cv2
        try:
            results.append(read(message, "rgb8").tolist())
        except CvBridgeError:
            results.append(None)
    json.dump(results, sys.stdout)


def cases() -> list[tuple[str, dict, dict]]:
    """Each case's name, the message for abot, and the one for cv_bridge."""
    rng, found = np.random.default_rng(100000), []
    for name, (height, width), big in itertools.product(ENCODINGS, SIZES, (0, 1)):
        channels, bits = ENCODINGS[name]
        rows = rng.integers(256, size=(height, width * channels * bits // 8), dtype=np.uint8)
        fields = {"encoding": name, "height": height, "width": width, "is_bigendian": big}
        tight, *padded = (
            fields | {"step": data.shape[1], "data": data.tobytes()}
            for data in (np.pad(rows, ((0, 0), (0, n)), constant_values=99) for n in (0, 3, 64))
        )
        found += [(name, message, tight) for message in (tight, *padded)]
    for codec, size, prefix in itertools.product(("jpeg", "png"), SIZES, (False, True)):
        data = cv2.imencode(f".{codec}", rng.integers(256, size=(*size, 3), dtype=np.uint8))[1]
        text = f"rgb8; {codec} compressed bgr8" if prefix else codec
        found.append((codec, message := {"format": text, "data": data.tobytes()}, message))
    return found


def main(python: str) -> None:
    """Print, for each encoding, how many pictures are equal."""
    from abot_core.images import decode_image

    tried = cases()
    request = json.dumps([theirs | {"data": theirs["data"].hex()} for _, _, theirs in tried])
    reply = subprocess.check_output([python, "-I", __file__], input=request, text=True)
    errors = defaultdict(list)
    for (name, ours, _), expected in zip(tried, json.loads(reply), strict=True):
        if expected is not None:
            errors[name].append(np.abs(decode_image(SimpleNamespace(**ours)) - np.array(expected)))
    for name, found in errors.items():
        worst = [error.max() for error in found]
        print(f"{name}: {worst.count(0)} of {len(worst)} equal, largest difference {max(worst)}")
    print("cv_bridge refuses:", ", ".join(sorted(ENCODINGS.keys() - errors.keys())) or "none")
    every = [not error.any() for found in errors.values() for error in found]
    print(f"{sum(every)} of {len(every)} pictures in {len(errors)} encodings are equal")
    sys.exit(not all(every))


if __name__ == "__main__":
    main(sys.argv[1]) if sys.argv[1:] else answer()
