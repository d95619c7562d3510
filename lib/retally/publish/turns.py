"""Let notebooks run side by side, except that a timing cell has the machine to itself."""

import threading


class Turns:
    """A cell takes one seat while it runs; a timing cell takes them all."""

    def __init__(self, seats: int) -> None:
        self._all = seats
        self._seats = threading.Semaphore(seats)
        self._queue = threading.Lock()
        self._held = threading.local()

    def take(self, alone: bool) -> None:
        """Give up this thread's turn, and wait for its next."""
        wanted = self._all if alone else 1
        if alone and getattr(self._held, "seats", 0) == wanted:
            return
        self.leave()
        with self._queue:
            for _ in range(wanted):
                self._seats.acquire()
        self._held.seats = wanted

    def leave(self) -> None:
        """Give up this thread's turn, if it has one."""
        if seats := getattr(self._held, "seats", 0):
            self._seats.release(seats)
        self._held.seats = 0
