"""Help and usage errors in a user's words. By itself, typer speaks of Python's types, such as <list[str]>."""

from typing import Any

from nodeyard.cli import terminal

# What a flag's value is called, unless the flag says so itself. Any other is called as its flag's last word.
_VALUES = {
    "output": "FORMAT",
    **dict.fromkeys(("cluster", "pool", "context", "namespace", "nodegroup", "operation"), "NAME"),
    **dict.fromkeys(("kubeconfig", "out", "plan"), "FILE"),
    **dict.fromkeys(("to", "times", "seed", "available"), "N"),
    **dict.fromkeys(("period", "retry"), "DURATION"),
}


def name_values(command: Any, context: Any) -> None:
    """Call it once, with the root command."""
    for parameter in command.get_params(context):
        if parameter.param_type_name == "argument":
            _show_as_word(parameter)
        elif parameter.is_flag:
            parameter.metavar = ""
        elif parameter.metavar is None:
            flag = max(parameter.opts, key=len).removeprefix("--")
            # A column of choices would leave little room for the other flags' help.
            if (shown := parameter.display_type(context)).count("|"):
                parameter.help = f"{parameter.help} One of: {shown.strip('<>').replace('|', ', ')}."
            parameter.metavar = _VALUES.get(flag, flag.rpartition("-")[2].upper())
    for each in getattr(command, "commands", {}).values():
        name_values(each, context)


def _show_as_word(argument: Any) -> None:
    argument.metavar = (argument.metavar or argument.name).upper().removesuffix("...")
    word = argument.metavar + "..." * (argument.nargs != 1)
    pieces = [] if argument.hidden else [word if argument.required else f"[{word}]"]
    argument.get_usage_pieces = lambda ctx: pieces
    argument.display_type_rich = lambda ctx: None


def is_mistake(error: Exception) -> bool:
    """typer does not export its usage errors. One of them only shows the help, for a bare command."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    return "UsageError" in kinds and "NoArgsIsHelpError" not in kinds


def report(error: Any) -> None:
    """One line, like every other error, where typer would draw a box."""
    message = error.format_message().replace("Value error, ", "").removesuffix(".")
    command = error.ctx.command_path if error.ctx else "nodeyard"
    terminal.error(f"{message[:1].lower()}{message[1:]} (see `{command} --help`)")
