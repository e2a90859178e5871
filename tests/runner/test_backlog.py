import asyncio

import pytest

from receipts.runner.backlog import BATCH, Backlog


def test_items_go_in_full_batches_and_none_is_left_when_the_work_fails():
    batches = []
    backlog = Backlog(batches.append)

    async def work():
        for number in range(BATCH + 3):
            backlog.add(number)
        raise KeyError

    with pytest.raises(KeyError):
        asyncio.run(backlog.during(work()))
    assert batches == [list(range(BATCH)), list(range(BATCH, BATCH + 3))]


def test_a_lone_item_does_not_wait_for_the_work_to_end_and_a_failure_to_store_it_ends_the_work():
    def refuse(items):
        raise OSError(*items)

    backlog = Backlog(refuse)

    async def work():
        backlog.add("lone")
        await asyncio.Event().wait()

    with pytest.raises(OSError, match="lone"):
        asyncio.run(asyncio.wait_for(backlog.during(work()), 30))
