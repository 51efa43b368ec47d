"""A throttled call changes nothing but the time taken. test_call_budgets.py covers pacing at size."""

from nodeyard.aws.pacing import TokenBucket


def throttled(yard):
    return [call for call in yard.sandbox.calls if call.error in ("RequestLimitExceeded", "Throttling")]


def test_without_pacing_aws_throttles_and_still_nothing_fails(yard):
    for index in range(60):
        yard.pool(name=f"pool-{index:03}", nodes=0)
    yard.sandbox.inject("rate-limits")
    yard.run("apply", paced=False)
    assert throttled(yard)


def test_a_read_that_stays_throttled_is_never_taken_for_absence(yard):
    yard.pool()
    yard.run("apply")
    for operation in ("DescribeAutoScalingGroups", "DescribeLaunchTemplates", "DescribeAccessEntry"):
        yard.sandbox.clear_faults()
        yard.sandbox.clear_calls()
        yard.sandbox.inject("throttle", operation=operation)
        outcome = yard.run("apply", status=4)
        assert operation in outcome.text
        assert not yard.writes()


def test_a_bucket_slows_down_when_throttled_and_recovers(clock):
    def seconds_for_a_call():
        started = clock.now()
        bucket.take()
        return round(clock.now() - started, 3)

    bucket = TokenBucket(2, 4.0, clock)
    assert [seconds_for_a_call() for _ in range(4)] == [0, 0, 0.25, 0.25]
    for _ in range(10):
        bucket.throttled()
    assert [seconds_for_a_call() for _ in range(4)][-1] == 2
    for _ in range(20):
        bucket.succeeded()
    assert [seconds_for_a_call() for _ in range(4)][-1] == 0.25


def test_clusters_of_one_account_share_their_buckets(yard, tmp_path):
    """Either cluster alone fits in one burst."""
    for cluster in ("demo", "staging"):
        yard.cluster_name, yard.file = cluster, tmp_path / f"{cluster}.yaml"
        for index in range(30):
            yard.pool(name=f"pool-{index:03}", nodes=0, cluster=cluster)
        yard.write()
    yard.sandbox.inject("rate-limits")
    yard.cli("apply", tmp_path, "--no-kubernetes", "--yes")
    assert len(yard.writes("CreateAutoScalingGroup")) == 60
    assert not throttled(yard)
