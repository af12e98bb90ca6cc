from hypothesis import given
from hypothesis import strategies as st

from sayonce.engines.local.engine import Timeline
from sayonce.engines.local.frames import Mark
from sayonce_edge.timings import Timings


@given(st.text(min_size=1), st.integers(0, 5000), st.data())
def test_any_marks_give_ordered_timings_for_the_whole_text(text, duration, data):
    times = st.integers(0, duration)
    marks = data.draw(st.lists(st.builds(Mark, st.integers(0, len(text) - 1), times, times), min_size=1))
    timeline = Timeline(text)

    timings = Timings.chained(filter(None, [*map(timeline.add, marks), timeline.finish(duration)]))

    edges = [time for span in zip(timings.starts, timings.ends, strict=True) for time in span]
    assert timings.text == text
    assert [0, *edges, duration] == sorted([0, *edges, duration])
