"""Demonstrations on disk, as LeRobot v3.0 datasets."""

from abot_core.dataset.episode import EncodedEpisode, Episode, encode_episode
from abot_core.dataset.reader import Dataset
from abot_core.dataset.writer import DatasetWriter

__all__ = ["Dataset", "DatasetWriter", "EncodedEpisode", "Episode", "encode_episode"]
