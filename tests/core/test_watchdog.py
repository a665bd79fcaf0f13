from abot_core.watchdog import AwakeClock, RosTimeWatch, Watchdog


def test_silence_is_noticed_but_a_stall_of_the_watcher_is_not_silence():
    real = [0.0]
    clock = AwakeClock(lambda: real[0])
    watchdog = Watchdog(["camera"], 0.14, clock)
    assert watchdog.silent() == ["camera"]
    watchdog.hear("camera")
    real[0] += 5
    assert clock.stalled()
    found = []
    for _ in range(7):
        clock.tick()
        found.append(watchdog.silent())
        real[0] += 0.021
    assert found == [[]] * 5 + [["camera"]] * 2
    assert not clock.stalled()


def test_ros_time_must_advance():
    clock = [0.0]
    watch = RosTimeWatch(0.14, lambda: clock[0])
    assert not watch.see(5_000_000_000)
    assert not watch.problem()
    clock[0] = 0.2
    watch.see(5_000_000_000)
    assert "stands still" in watch.problem()
    assert watch.see(3_000_000_000) == 2_000_000_000
    assert "jumped by -2.00 s" in watch.problem()
    clock[0] = 2.0
    watch.see(4_800_000_000)
    assert not watch.problem()
