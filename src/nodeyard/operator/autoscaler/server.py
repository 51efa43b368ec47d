"""The gRPC server: its messages, its certificates, and errors as status codes."""

import logging
import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from nodeyard.errors import NodeyardError, Problem, Refused, RetryLater, SpecError, Unfinished
from nodeyard.operator import telemetry
from nodeyard.operator.autoscaler.provider import NotOffered, Provider
from nodeyard.operator.controller import Controller

log = logging.getLogger(__name__)

_WORKERS = 32  # The autoscaler deletes nodes in parallel, and reads must not queue behind that.
_STOP_GRACE = 1
_CODES = {
    NotOffered: grpc.StatusCode.NOT_FOUND,
    SpecError: grpc.StatusCode.INVALID_ARGUMENT,
    Refused: grpc.StatusCode.FAILED_PRECONDITION,
    RetryLater: grpc.StatusCode.UNAVAILABLE,
    Unfinished: grpc.StatusCode.UNAVAILABLE,
}


def service() -> ServiceDescriptor:
    """As provider.proto declares it. Loading its descriptor spares us generated code."""
    compiled = resources.files(__package__).joinpath("provider.binpb").read_bytes()
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(compiled).file
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    found: ServiceDescriptor = pool.FindServiceByName(f"{file.package}.CloudProvider")
    return found


class Server:
    """Made at start-up, so that a standby with bad certificates fails then, and not when it is needed."""

    def __init__(self, address: tuple[str, int], certificates: Path | None) -> None:
        host, port = address
        self._address = f"[{host or '::'}]:{port}" if not host or ":" in host else f"{host}:{port}"
        self._folder = certificates
        self._certificates = _read_certificates(certificates) if certificates else None

    @contextmanager
    def serving(self, controller: Controller) -> Iterator[None]:
        provider, declared = Provider(controller), service()
        handlers = {method.name: _handler(provider, method) for method in declared.methods}
        with ThreadPoolExecutor(_WORKERS, "autoscaler") as workers:
            server = grpc.server(
                workers,
                [grpc.method_handlers_generic_handler(declared.full_name, handlers)],
                options=[("grpc.so_reuseport", 0)],
            )
            port = self._bind(server)
            server.start()
            with telemetry.about(port=str(port)):
                log.info("serving the autoscaler")
            try:
                yield
            finally:
                server.stop(_STOP_GRACE).wait()

    def _bind(self, server: grpc.Server) -> int:
        try:
            if self._certificates is None:
                return server.add_insecure_port(self._address)
            credentials = grpc.dynamic_ssl_server_credentials(
                self._certificates, self._renewed, require_client_authentication=True
            )
            return server.add_secure_port(self._address, credentials)
        except RuntimeError as error:
            raise NodeyardError(f"could not listen on {self._address} for the autoscaler") from error

    def _renewed(self) -> grpc.ServerCertificateConfiguration:
        """AutoscalerRequests for each new connection, so a renewed Secret needs no restart."""
        assert self._folder and self._certificates
        try:
            self._certificates = _read_certificates(self._folder)
        except SpecError as error:
            log.warning("keeping the earlier certificates: %s", error)
        return self._certificates


def _read_certificates(folder: Path) -> grpc.ServerCertificateConfiguration:
    files = [folder / name for name in ("tls.key", "tls.crt", "ca.crt")]
    try:
        key, certificate, authority = (file.read_bytes() for file in files)
        trial = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)  # gRPC would only say that it cannot listen.
        trial.load_cert_chain(files[1], files[0], password="")
        trial.load_verify_locations(files[2])
    except OSError as error:
        hint = "it needs tls.crt, its key tls.key, and the clients' authority ca.crt, all in PEM"
        raise SpecError(Problem(f"cannot be used: {error}", "--autoscaler-tls", hint)) from error
    return grpc.ssl_server_certificate_configuration([(key, certificate)], authority)


def _handler(provider: Provider, method: MethodDescriptor) -> "grpc.RpcMethodHandler[Any, bytes]":
    answer = provider.methods[method.name]
    request_class, reply_class = map(message_factory.GetMessageClass, (method.input_type, method.output_type))

    def handle(request: Any, context: grpc.ServicerContext) -> bytes:
        try:
            provider.check_ready()
            reply: bytes = json_format.ParseDict(answer(request), reply_class()).SerializeToString()
        except Exception as error:
            failure = telemetry.as_failure(error)
            code = _CODES.get(type(failure), grpc.StatusCode.INTERNAL)
            log.warning("the autoscaler's %s: %s", method.name, failure)
            telemetry.AUTOSCALER_CALLS.labels(method.name, code.name).inc()
            context.abort(code, str(failure)[:1024])
        telemetry.AUTOSCALER_CALLS.labels(method.name, "OK").inc()
        return reply

    return grpc.unary_unary_rpc_method_handler(handle, request_class.FromString)
