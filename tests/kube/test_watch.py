"""Watches against a real API server."""

import json
from contextlib import closing

import httpx2 as httpx
import pytest

from nodeyard.errors import KubernetesError
from nodeyard.kube import api
from nodeyard.kube.api import Api
from nodeyard.kube.objects import NodeObject

NODES = "/api/v1/nodes"


def watch(kube, path=NODES):
    return closing(Api(kube.connection).watch("watch nodes", path, NodeObject))


def until(events, name):
    """The events up to the first one of this node. The server's cache may start with an earlier test's."""
    seen = []
    for change, node in events:
        seen.append((change, node.metadata.name))
        if node.metadata.name == name:
            return seen
    raise AssertionError(f"the watch ended before {name}")


def test_a_watch_gives_what_exists_and_then_each_change(cluster, kube):
    cluster.add_node("watched", "i-0a")
    with watch(kube) as events:
        assert until(events, "watched")[-1] == ("ADDED", "watched")
        annotations = {"note": "one\nline\x85of\u2028JSON" + "." * 200_000}
        cluster.request("PATCH", f"{NODES}/watched", {"metadata": {"annotations": annotations}})
        change, node = next(events)
        assert (change, node.metadata.annotations) == ("MODIFIED", annotations)
        cluster.request("DELETE", f"{NODES}/watched")
        assert until(events, "watched") == [("DELETED", "watched")]


def test_a_watch_that_the_server_ends_resumes_with_no_repeat(cluster, kube, monkeypatch):
    monkeypatch.setattr(api, "WATCH_SECONDS", 1)
    send, requests = kube.connection.handle_request, []

    def add_a_node_between_requests(request):
        requests.append(request)
        if len(requests) == 2:
            cluster.add_node("second", "i-0b")
        return send(request)

    monkeypatch.setattr(kube.connection, "handle_request", add_a_node_between_requests)
    cluster.add_node("first", "i-0a")
    with watch(kube) as events:
        until(events, "first")
        assert until(events, "second") == [("ADDED", "second")]


def answer_with_an_error_event(kube, monkeypatch, **status):
    """A server that has just started has forgotten no history, so this event is made by hand."""
    line = json.dumps({"type": "ERROR", "object": {"kind": "Status", **status}}) + "\n"
    monkeypatch.setattr(kube.connection, "handle_request", lambda _: httpx.Response(200, text=line))


def test_a_watch_ends_quietly_when_the_server_has_forgotten_its_place(kube, monkeypatch):
    answer_with_an_error_event(kube, monkeypatch, code=410, message="too old resource version")
    with watch(kube) as events:
        assert list(events) == []


def test_any_other_error_event_is_reported(kube, monkeypatch):
    answer_with_an_error_event(kube, monkeypatch, code=500, message="etcd is away")
    with watch(kube) as events, pytest.raises(KubernetesError, match="etcd is away"):
        next(events)


def test_refused_watches_do_not_use_up_the_connections(kube):
    """The pool holds 100 connections."""
    for _ in range(120):
        with (
            watch(kube, "/apis/example.com/v1/absent") as events,
            pytest.raises(KubernetesError, match="404"),
        ):
            next(events)
    assert kube.nodes() == {}
