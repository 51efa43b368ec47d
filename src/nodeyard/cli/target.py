"""The flags that commands share, and what they lead to: a spec, and an environment to run it in."""

import functools
import inspect
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nodeyard.cli import terminal
from nodeyard.cli.commands import sandbox
from nodeyard.errors import Problem, SpecError
from nodeyard.model.words import some

if TYPE_CHECKING:
    from nodeyard.cli.objects import Objects
    from nodeyard.engine.environment import Environment
    from nodeyard.engine.run import Run
    from nodeyard.model.plan import Plan
    from nodeyard.seeding import Accounts
    from nodeyard.spec import Pool, Spec


class Format(StrEnum):
    text = "text"
    json = "json"


Output = Annotated[Format, typer.Option("--output", "-o", help="How to report.", case_sensitive=False)]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before changing anything.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every field of what is created.")]

_ACCESS = "Access"


@dataclass(frozen=True, kw_only=True)
class Basics:
    """Every command takes these."""

    use_sandbox: Annotated[
        bool, typer.Option("--sandbox", help="Use the local sandbox, never AWS.", rich_help_panel=_ACCESS)
    ] = False
    debug: Annotated[bool, typer.Option("--debug", help="Log AWS calls, and show tracebacks.")] = False
    context: typer.Context

    @contextmanager
    def environment(self, **settings: Any) -> Iterator["Environment"]:
        from nodeyard.engine.environment import Environment

        with ExitStack() as stack:
            if self.use_sandbox:
                stack.enter_context(without_aws_settings())  # first, since moto reads them too
                os.environ["AWS_ENDPOINT_URL"] = stack.enter_context(sandbox.local_sandbox())
                if account := self._sandbox_account():
                    os.environ["AWS_ACCESS_KEY_ID"] = account  # the sandbox takes it for the account's id
                settings |= {"sandboxed": True, "cache_folder": sandbox.cache_folder()}
            yield Environment(**settings | self.context.obj.get("environment", {}))

    def _sandbox_account(self) -> str | None:
        from nodeyard.seeding import account_for_credentials

        _, spec = self.context.obj.get("sandboxed", (None, None))
        return account_for_credentials(spec, self.sandbox_accounts()) if spec else None

    def sandbox_accounts(self) -> "Accounts":
        from nodeyard.seeding import accounts_of

        return accounts_of(self.context.obj["whole spec"])


@dataclass(frozen=True, kw_only=True)
class Source(Basics):
    """For commands that read a spec."""

    specs: Annotated[
        list[str], typer.Argument(metavar="SPEC", help="Files, folders, or - for standard input.")
    ]
    clusters: Annotated[
        list[str] | None,
        typer.Option("--cluster", help="Only this cluster. May be repeated.", show_default=False),
    ] = None
    pools: Annotated[
        list[str] | None, typer.Option("--pool", help="Only this pool. May be repeated.", show_default=False)
    ] = None

    def load(self) -> "Spec":
        loaded = self._read()
        for warning in loaded.warnings:
            terminal.warning(str(warning))
        self.context.obj["whole spec"] = loaded
        selected = loaded.select(self.clusters, self.pools)
        if self.use_sandbox:
            self.context.obj["sandboxed"] = (self, selected)
        return selected

    def _read(self) -> "Spec":
        from nodeyard import spec, template

        return spec.load(*self.specs, checks=[template.check])

    def load_one_pool(self) -> tuple["Spec", "Pool"]:
        spec = self.load()
        if len(spec.pools) != 1:
            is_clear = len(spec.clusters) == 1
            names = (each.name if is_clear else f"{each.name} in {each.cluster_name}" for each in spec.pools)
            raise SpecError(
                Problem(
                    "this command takes one pool",
                    "--cluster" if len(set(self.pools or ())) == 1 else "--pool",
                    f"the spec has: {some(names, 10) or 'none'}",
                )
            )
        pool = spec.pools[0]
        return spec.select(pool=pool.name), pool


@dataclass(frozen=True, kw_only=True)
class Target(Source):
    """For commands that may also talk to Kubernetes."""

    specs: Annotated[
        list[str],
        typer.Argument(
            metavar="SPEC",
            help="Files, folders, or - for standard input. Default: the operator's objects.",
            show_default=False,
        ),
    ] = ()  # type: ignore[assignment]
    kubeconfig: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Instead of signing in to EKS.",
            show_default=False,
            rich_help_panel=_ACCESS,
        ),
    ] = None
    kube_context: Annotated[
        str | None,
        typer.Option(
            "--context", help="The kubeconfig's context.", show_default=False, rich_help_panel=_ACCESS
        ),
    ] = None
    no_kubernetes: Annotated[
        bool,
        typer.Option(
            "--no-kubernetes",
            help="Take running instances for Ready, and remove nodes undrained.",
            rich_help_panel=_ACCESS,
        ),
    ] = False

    @property
    def uses_kubernetes(self) -> bool:
        named = bool(self.kubeconfig or self.kube_context)
        if named and self.no_kubernetes:
            raise SpecError(Problem("cannot be used with --kubeconfig or --context", "--no-kubernetes"))
        return named or not (self.no_kubernetes or self.use_sandbox)

    @property
    def manager(self) -> Literal["cli", "operator"]:
        """Whose plan it is. The operator's objects are planned as the operator would."""
        return "operator" if "objects from" in self.context.obj else "cli"

    def environment(self, **settings: Any) -> Any:
        kubeconfig = self.context.obj.get("objects from", self.kubeconfig)
        return super().environment(kubeconfig=kubeconfig, context=self.kube_context, **settings)

    @property
    def paused_pools(self) -> frozenset[str]:
        """Those whose WorkerPool, if it was read, has the annotation that pauses its rollouts."""
        return frozenset(self.context.obj.get("paused pools", ()))

    def plan_of(self, run: "Run") -> "Plan":
        """For the commands that only report."""
        plan = run.plan()
        if not (
            self.specs and self.uses_kubernetes and any(each.manager == "operator" for each in plan.pools)
        ):
            return plan
        from nodeyard.cli import objects

        return objects.with_pauses(run, plan)

    def require_spec(self) -> None:
        if not self.specs:
            hint = "the operator's pools are changed and deleted through their WorkerPools"
            raise SpecError(Problem("this command needs a file or a folder", "SPEC", hint))

    def objects(self) -> "Objects":
        from nodeyard.cli.objects import Objects
        from nodeyard.kube import kubeconfig

        path = self.kubeconfig or kubeconfig.default_path()
        if not (self.uses_kubernetes and path.exists()):
            hint = "name a file or a folder, or pass --kubeconfig to read the operator's objects"
            raise SpecError(Problem("none was given", "SPEC", hint))
        objects = Objects.read(path, self.kube_context)
        self.context.obj.update({"objects from": path, "paused pools": objects.paused()})
        return objects

    def _read(self) -> "Spec":
        return super()._read() if self.specs else self.objects().spec(self.clusters, self.pools)


@dataclass(frozen=True, kw_only=True)
class PlanTarget(Target):
    """For commands that print a plan."""

    verbose: Verbose = False


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's first parameter, one of the classes above, into the flags that are its fields."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        flags = {field.name: arguments.pop(field.name) for field in fields(first.annotation)}
        if "specs" in flags:
            flags["specs"] = flags["specs"] or []
        given_earlier = flags["context"].obj
        flags["use_sandbox"] |= given_earlier["sandbox"]
        given_earlier["debug"] |= flags["debug"]
        if given_earlier["debug"]:
            logging.basicConfig(format="%(name)s: %(message)s")
            logging.getLogger("nodeyard").setLevel(logging.DEBUG)  # botocore's own would show user data
        command(first.annotation(**flags), **arguments)

    parameters = [
        *(each.replace(kind=each.KEYWORD_ONLY) for each in own),
        *sorted(shared.values(), key=lambda each: each.name == "debug"),
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


@contextmanager
def without_aws_settings() -> Iterator[None]:
    """Hide every real credential, profile, endpoint and proxy from this process and its children."""
    saved = dict(os.environ)
    for name in [name for name in saved if name.startswith(("AWS_", "BOTO_", "MOTO_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="sandbox",
        AWS_SECRET_ACCESS_KEY="sandbox",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        BOTO_CONFIG=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        NO_PROXY="127.0.0.1",
        no_proxy="127.0.0.1",
    )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)
