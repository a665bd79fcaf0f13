"""Turns a ROS image, live or from a bag, into what the policy sees."""

from types import SimpleNamespace
from typing import Any, cast

import cv2
import numpy as np
from rosbags.image.image import ImageError, image_to_cvimage, to_cvtype

from abot_core.embodiment import Image
from abot_core.errors import AbotError


def decode_image(message: Any) -> Image:
    """RGB (height, width, 3) from a sensor_msgs Image or CompressedImage."""
    try:
        return _decompress(message) if hasattr(message, "format") else _unpack(message)
    except (ImageError, cv2.error, ValueError) as error:
        raise AbotError(f"The image cannot be decoded: {' '.join(str(error).split())}") from error


def resize_image(image: Image, height: int, width: int) -> Image:
    """Scale (any, any, 3) to (height, width, 3), averaging the pixels that merge."""
    return cast(Image, cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))


def shrink_message(message: Any, height: int, width: int) -> Any:
    """What reads as an rgb8 Image of that size, and gives the same pixels as `message` resized."""
    return SimpleNamespace(
        header=message.header,
        height=height,
        width=width,
        encoding="rgb8",
        is_bigendian=False,
        step=3 * width,
        data=resize_image(decode_image(message), height, width).tobytes(),
    )


def _unpack(message: Any) -> Image:
    _, _, dtype, channels = to_cvtype(message.encoding)
    row = message.width * channels * np.dtype(dtype).itemsize
    data = np.frombuffer(message.data, np.uint8)
    if not 0 < row <= message.step or not 0 < data.size == message.height * message.step:
        raise ValueError(
            f"{data.size} bytes in rows of {message.step} are not "
            f"{message.width}x{message.height} pixels of {message.encoding}"
        )
    # rosbags-image ignores `step`, so it gets the rows without their padding.
    packed: Any = SimpleNamespace(
        height=message.height,
        width=message.width,
        encoding=message.encoding,
        is_bigendian=message.is_bigendian,
        data=np.ascontiguousarray(data.reshape(message.height, -1)[:, :row]),
    )
    if message.encoding.endswith("16"):  # rosbags-image would round down, unlike cv_bridge.
        return cast(Image, cv2.convertScaleAbs(image_to_cvimage(packed, "rgb16"), alpha=1 / 257))
    return cast(Image, image_to_cvimage(packed, "rgb8"))


def _decompress(message: Any) -> Image:
    stored = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_COLOR)
    if stored is None:
        raise ValueError(f"the data is not a picture in the format '{message.format}'")
    # In "rgb8; jpeg compressed bgr8", the last word is the order that was given to the encoder.
    if message.format.partition("compressed")[2].strip().startswith("rgb"):
        return cast(Image, stored)
    return cast(Image, cv2.cvtColor(stored, cv2.COLOR_BGR2RGB))
