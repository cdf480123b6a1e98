"""Simple features of a recording's sound: how loud it is, and in which bands. No speech is read."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np

from cibr.video.part import Part, open_stream
from cibr.video.recording import Recording

_RATE = 8000
_WINDOW = 200  # Samples: 25 ms.
_BANDS = (2, 6, 12, 25, 50)  # The first bin of each, at 40 Hz a bin.
FEATURES = 2 * len(_BANDS)


def describe_sound(recording: Recording, times: np.ndarray, interval: float) -> np.ndarray:
    """(times, `FEATURES`): each band's mean and deviation of log energy in the next `interval`.

    They are standardised over the recording, and 0 wherever it has no sound track.
    """
    moments, levels = [np.zeros(0)], [np.zeros((0, len(_BANDS)))]
    for part, start in zip(recording.parts, recording.starts, strict=True):
        for time, samples in _blocks(part):
            windows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
            power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW))) ** 2
            at = time + (np.arange(len(windows)) + 0.5) * _WINDOW / _RATE
            inside = (at >= 0) & (at < part.duration)
            moments.append(start + at[inside])
            levels.append(np.log(np.add.reduceat(power, _BANDS, axis=1) + 1e-7)[inside])
    moment, level = np.concatenate(moments), np.concatenate(levels)
    features = np.full((len(times), FEATURES), np.nan, np.float32)
    order = np.argsort(moment, kind="stable")
    for row, (first, last) in enumerate(moment[order].searchsorted(times[:, None] + [0, interval])):
        if last > first:
            heard = level[order[first:last]]
            features[row] = np.r_[heard.mean(0), heard.std(0)]
    known = features[~np.isnan(features[:, 0])]
    if len(known):
        features = (features - known.mean(0)) / (known.std(0) + 0.05)
    return np.nan_to_num(features)


def _blocks(part: Part) -> Iterator[tuple[float, np.ndarray]]:
    """Mono samples, about a second at a time, each with its start on the picture's clock."""
    with open_stream(part.path) as video:
        container, origin = video.container, float(part.origin * (video.time_base or 0))
        if not isinstance(container, av.container.InputContainer) or not container.streams.audio:
            return
        resampler = av.AudioResampler("flt", "mono", _RATE, frame_size=_RATE)
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.FFmpegError, ValueError):  # A damaged packet is a moment unheard.
                for decoded in packet.decode():
                    for block in resampler.resample(decoded):
                        yield (block.time or 0) - origin, block.to_ndarray()[0]
        for block in resampler.resample(None):
            yield (block.time or 0) - origin, block.to_ndarray()[0]
