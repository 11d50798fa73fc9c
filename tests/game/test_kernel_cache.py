import errno

import pytest
from numba import config
from numba.core import caching

from twenty48.game import jit


def add_one(number):
    return number + 1


add_one.__module__ = "twenty48.game.jit"  # only our own kernels are cached


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))


def is_served_from_the_cache():
    compiled = jit.kernel(add_one)
    assert compiled(1) == 2
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", ["cut off", "overwritten"])
def test_a_damaged_kernel_is_compiled_and_cached_again(tmp_path, suffix, damage):
    assert not is_served_from_the_cache() and is_served_from_the_cache()
    (file,) = tmp_path.glob(f"*/*.{suffix}")
    content = file.read_bytes()
    half = len(content) // 2
    file.write_bytes(
        content[:half] if damage == "cut off" else content[:half] + bytes(40) + content[half + 40 :]
    )
    assert not is_served_from_the_cache() and is_served_from_the_cache()


def test_kernels_run_when_the_cache_is_full(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert not is_served_from_the_cache() and not is_served_from_the_cache()


def test_each_kind_of_cpu_has_a_folder_of_its_own(monkeypatch):
    folders = {jit.kernel(add_one).stats.cache_path}
    monkeypatch.setattr(jit, "_cpu_kind", jit._cpu_kind.__wrapped__)
    for setting, value in [("CPU_NAME", "generic"), ("CPU_FEATURES", "+sse2")]:
        monkeypatch.setattr(config, setting, value)
        folders.add(jit.kernel(add_one).stats.cache_path)
    assert len(folders) == 3
