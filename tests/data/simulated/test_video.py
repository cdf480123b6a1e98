import numpy as np

from cibr.data.simulated.drawing import draw_frame
from cibr.data.simulated.lesson import SEQUENCES, simulate_lesson
from cibr.data.simulated.video import write_lesson_video
from cibr.sequences.formats import read_timelines
from cibr.video import Recording


def test_the_video_and_its_timeline_keep_the_lessons_time(tmp_path):
    lesson, size = simulate_lesson(0, 40), (320, 180)
    (timeline,) = read_timelines(write_lesson_video(lesson, tmp_path / "lesson.mp4", size))
    codes = [one.code for one in timeline.intervals for _ in range(one.length // 1000)]
    assert codes == [SEQUENCES[index] for index in lesson.sequences]

    (frame,) = Recording.open(tmp_path / "lesson.mp4").frames([20.5])
    errors = [
        np.abs(frame.pixels.astype(int) - draw_frame(lesson, s, size)).mean() for s in range(40)
    ]
    assert np.argmin(errors) == 20
