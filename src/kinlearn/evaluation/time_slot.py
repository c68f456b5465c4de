"""Sharing a time limit, and one measure of progress, among several fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from kinlearn.stopping import Deadline


@dataclass(frozen=True)
class TimeSlot:
    """When some work must end. `progress` is given the share done and the latest news."""

    deadline: Deadline = field(default_factory=Deadline)
    progress: Callable[[float, str], object] = lambda share, news: None
    start: float = 0.0
    size: float = 1.0

    def report(self, news: str) -> None:
        self.progress(self.start, news)

    def divided(self, count: int) -> Iterator["TimeSlot"]:
        """Yield slots that each take an equal share of the time then left, less 10% for scoring."""
        size = self.size / count
        for done in range(count):
            seconds = max(0.05, 0.9 * self.deadline.seconds_left() / (count - done))
            yield TimeSlot(Deadline.after(seconds), self.progress, self.start + done * size, size)
