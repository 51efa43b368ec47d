"""A repeated flag overrides the earlier one, unless other commands would act on both values."""

from typing import Any

import typer

_SELECTING = frozenset({"--cluster", "--pool"})


def refuse_second_selections(command: Any) -> None:
    """Call it once, with the root command."""
    for parameter in command.params:
        if _SELECTING.intersection(parameter.opts) and not parameter.multiple:
            _take_one_value(parameter)
    for each in getattr(command, "commands", {}).values():
        refuse_second_selections(each)


def _take_one_value(option: Any) -> None:
    """typer's parser keeps only the last value, so it is told to collect them all."""
    consume = option.consume_value

    def add_to_parser(parser: Any, ctx: Any) -> None:
        parser.add_option(obj=option, opts=option.opts, dest=option.name, action="append")

    def consume_value(ctx: Any, opts: Any) -> Any:
        given = list(dict.fromkeys(opts.get(option.name) or ()))
        if len(given) > 1:
            raise typer.BadParameter(f"it takes one value, and was given {' and '.join(map(repr, given))}")
        return consume(ctx, {**opts, option.name: given[0]} if given else opts)

    option.add_to_parser, option.consume_value = add_to_parser, consume_value
