"""Running doctor, and reading one check's findings."""

import pytest


@pytest.fixture
def doctor(yard):
    """`doctor(check)` gives that check's worst status, and all that it said."""

    def run(check):
        before = len(yard.writes())
        outcome = yard.run("doctor", "-o", "json", "--no-kubernetes", status=None)
        assert len(yard.writes()) == before
        summary = outcome.json["summary"]
        assert outcome.status == (1 if summary["failed"] else 4 if summary["unchecked"] else 0)
        found = [each for each in outcome.json["findings"] if each["check"] == check]
        assert all(each["fix"] for each in found if each["status"] in ("failed", "warning"))
        worst = min(
            (each["status"] for each in found), key=["failed", "unchecked", "warning", "passed"].index
        )
        return worst, "\n".join(f"{each['message']} => {each['fix']}" for each in found)

    return run


@pytest.fixture
def expect(doctor):
    def check(name, status, *texts):
        found, said = doctor(name)
        assert found == status, said
        assert all(text in said for text in texts), said
        return said

    return check


@pytest.fixture
def config(aws):
    return aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]
