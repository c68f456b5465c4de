import threading
from concurrent.futures import CancelledError

import pytest

from kinlearn.stopping import Deadline
from kinlearn.teams import at_most, share_of, side_by_side


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_results_come_in_order(workers):
    assert list(side_by_side(lambda n: n * n, iter(range(50)), workers)) == [
        n * n for n in range(50)
    ]


def test_tasks_share_the_threads_and_the_last_gets_them_all():
    both, first_is_out = threading.Barrier(2), threading.Event()

    def task(number):
        both.wait()
        shares = [share_of(8)]
        both.wait()
        if number:
            first_is_out.wait()
            shares.append(share_of(8))
        return shares

    results = side_by_side(task, range(2), 2)
    assert next(results) == [4]
    first_is_out.set()
    assert next(results) == [4, 8]
    assert share_of(8) == 8


def test_one_failure_ends_the_other_tasks():
    started, ended = threading.Event(), []

    def task(number):
        if number == 0:
            started.wait()
            raise KeyError("first")
        started.set()
        try:
            while not Deadline().passed():
                pass
        except CancelledError:
            ended.append(number)

    with pytest.raises(KeyError, match="first"):
        list(side_by_side(task, range(2), 2))
    assert ended == [1]


def test_a_block_can_be_held_to_fewer_threads_than_its_tasks_ask_for():
    with at_most(1):
        names = set(side_by_side(lambda _: threading.get_ident(), range(8), 4))
    assert names == {threading.get_ident()}
    assert share_of(4) == 4
