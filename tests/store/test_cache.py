"""The cache's limit on its size."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from evalkit.errors import InputError
from evalkit.store.cache import BLOCK_BYTES, Cache, digest

ROOM = 50
"""How many small entries fit."""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("EVALKIT_CACHE_SIZE", f"{ROOM * BLOCK_BYTES // 1024}KiB")
    return tmp_path


def entries(folder):
    return list(folder.glob("??/*.json"))


def fill(numbers):
    cache = Cache()
    for number in numbers:
        cache.put(digest(number), number)
        assert cache.get(digest(number)) in (number, None)


def test_the_least_recently_used_entries_go_first(folder):
    fill(range(ROOM))
    for path in entries(folder):
        os.utime(path, (1000 + int(path.read_text()),) * 2)
    assert Cache().get(digest(0)) == 0
    fill([ROOM])
    kept = sorted(int(path.read_text()) for path in entries(folder))
    assert ROOM / 2 < len(kept) <= ROOM
    assert kept == [0, *range(kept[1], ROOM + 1)] and kept[1] > 1


def test_it_stays_within_its_limit_and_seldom_lists_its_entries(folder, monkeypatch):
    listings, glob = [], Path.glob
    monkeypatch.setattr(Path, "glob", lambda *given: listings.append(given) or glob(*given))
    for number in range(6 * ROOM):
        fill([number])
        assert sum(len(names) for _, _, names in os.walk(folder)) <= ROOM + 2
    assert len(listings) < 6 * ROOM / 10


@pytest.mark.process
def test_processes_share_the_limit(folder):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(fill, [range(start, start + 300) for start in (0, 200, 400)]))
    fill([-1])
    assert 0 < len(entries(folder)) <= ROOM


def test_a_cache_from_before_the_limit_is_pruned_and_other_files_are_kept(folder):
    for key in map(digest, range(2 * ROOM)):
        (folder / key[:2]).mkdir(exist_ok=True)
        (folder / key[:2] / f"{key}.json").write_text("1")
    mine = folder / digest(0)[:2] / "notes.json"
    mine.write_text("mine")
    os.utime(mine, (0, 0))
    fill([-1])
    assert len(entries(folder)) <= ROOM and mine.exists()


@pytest.mark.parametrize("size", ["large", "-1", "5 parsecs"])
def test_a_size_that_cannot_be_read_is_refused(monkeypatch, size):
    monkeypatch.setenv("EVALKIT_CACHE_SIZE", size)
    with pytest.raises(InputError, match="EVALKIT_CACHE_SIZE"):
        Cache()
