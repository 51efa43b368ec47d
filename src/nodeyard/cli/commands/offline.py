"""Commands that need no network."""

import json

from nodeyard.cli import terminal
from nodeyard.cli.target import Basics, Format, Output, Source
from nodeyard.errors import SpecError
from nodeyard.model.words import count


def init(_: Basics) -> None:
    """Print a starter spec."""
    from nodeyard.spec import starter_spec

    print(starter_spec(), end="")


def schema(_: Basics) -> None:
    """Print the spec's JSON Schema, for editors."""
    from nodeyard.spec import json_schema

    print(json.dumps(json_schema(), indent=2))


def validate(source: Source, output: Output = Format.text) -> None:
    """Check a spec, with no network."""
    try:
        spec = source.load()
    except SpecError as error:
        if output is Format.json:
            terminal.show_json(valid=False, problems=list(map(vars, error.problems)), warnings=[])
        raise
    from nodeyard import template

    # Other commands show these with the plan, where the nodes' version of Kubernetes is known.
    of_bootstrap = [warning for pool in spec.pools for warning in template.warnings(pool)]
    for warning in of_bootstrap:
        terminal.warning(str(warning))
    if output is Format.json:
        warnings = [*spec.warnings, *of_bootstrap]
        terminal.show_json(valid=True, problems=[], warnings=list(map(vars, warnings)))
    else:
        print(
            f"The spec is valid: {count(len(spec.pools), 'pool')} in {count(len(spec.clusters), 'cluster')}."
        )
