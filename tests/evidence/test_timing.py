import time

from retally.evidence import timing


def test_jobs_take_turns_and_the_warm_up_is_not_recorded(monkeypatch):
    spent = []
    monkeypatch.setattr(timing, "perf_counter", lambda: sum(spent))

    def job(*durations):
        remaining = iter(durations)
        return lambda: spent.append(next(remaining)) or len(spent)

    jobs = {("fit", "a"): job(100, 1, 2), ("fit", "b"): job(200, 10, 20)}
    seconds, results = timing.time_in_turn(jobs, rounds=2, warm_up=1)
    assert spent == [100, 200, 1, 10, 2, 20]
    assert seconds["fit"].to_dict("list") == {"a": [1, 2], "b": [10, 20]}
    assert results == {("fit", "a"): 5, ("fit", "b"): 6}


def test_cpu_time_leaves_out_waiting():
    jobs = {"nap": lambda: time.sleep(0.3)}
    assert timing.time_in_turn(jobs, 1).seconds.nap.item() > 0.25
    assert timing.time_in_turn(jobs, 1, cpu=True).seconds.nap.item() < 0.15
