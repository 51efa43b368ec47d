"""Faults that nodeyard still has, each with a diagnosis that matches nothing else.

Each has a scenario of the same name in scenarios.py. Once the fault is fixed, delete its diagnosis.
"""

KNOWN = {}


def known(*kinds):
    """The diagnosis is asked only about violations of these kinds."""

    def register(diagnosis):
        KNOWN[diagnosis.__name__] = (kinds, diagnosis)
        return diagnosis

    return register


def diagnose(world, event, violation):
    fitting = (
        name
        for name, (kinds, diagnosis) in KNOWN.items()
        if violation.kind in kinds and diagnosis(world, event, violation)
    )
    return next(fitting, None)
