import time

import psutil
import pytest

from tests.commands import finish, start
from twenty48.storage import record

pytestmark = pytest.mark.soak


def test_memory_is_flat_over_ten_times_the_quick_steps(tmp_path):
    """Of a whole run D with its tracker: the peak in the last fifth against the peak in the second."""
    process = start(
        "train", "+exp=runD", "form=narrow", "steps=6M", "threads=1", "eval.games=10", cwd=tmp_path
    )
    watched, peaks = psutil.Process(process.pid), [0] * 6
    while process.poll() is None:
        for path in tmp_path.glob("outputs/runs/*/result.json"):
            fifth = min(5, record.read_result(path.parent).steps * 5 // 6_000_000)
            peaks[fifth] = max(peaks[fifth], watched.memory_info().rss)
        time.sleep(1)
    finish(process)
    print(f"peak MB by fifth: {[peak // 10**6 for peak in peaks[:5]]}")
    assert 0 < peaks[4] < 1.05 * peaks[1]
