"""A boto3 session that loads AWS's models, and parses long listings, in less time than botocore's own."""

import gzip
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import boto3
import botocore.session
import msgspec
from botocore import parsers
from botocore.exceptions import BotoCoreError
from botocore.loaders import JSONFileLoader
from botocore.utils import parse_timestamp

from nodeyard.errors import CredentialsError


def default_session() -> boto3.Session:
    try:
        core = botocore.session.get_session()
        core.get_component("data_loader").file_loader = _ModelLoader()
        core.register_component("response_parser_factory", _Parsers())
        return boto3.Session(botocore_session=core)
    except BotoCoreError as error:
        raise CredentialsError(f"the AWS configuration could not be loaded: {error}") from error


class _ModelLoader(JSONFileLoader):
    """botocore reads megabytes of JSON into ordered dictionaries, although plain ones keep their order."""

    def load_file(self, file_path: str) -> Any:
        if (plain := Path(f"{file_path}.json")).is_file():
            return msgspec.json.decode(plain.read_bytes())
        if (packed := Path(f"{file_path}.json.gz")).is_file():
            return msgspec.json.decode(gzip.decompress(packed.read_bytes()))
        return super().load_file(file_path)


class _QueryParser(parsers.QueryParser):
    """Visits the elements that a reply has, where botocore looks for each that it might have.

    This overrides a private method. If botocore stops calling it, replies are merely parsed more slowly.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._members: dict[Any, dict[str, tuple[str, Any]] | None] = {}

    def _handle_structure(self, shape: Any, node: Element) -> Any:
        botocore: Any = super()
        if shape not in self._members:
            self._members[shape] = _members_by_tag(shape)
        if (members := self._members[shape]) is None:
            return botocore._handle_structure(shape, node)
        parsed = {}
        for child in node:
            if found := members.get(child.tag.rpartition("}")[2]):
                name, member = found
                if member.type_name == "string":
                    parsed[name] = child.text or ""
                else:
                    parsed[name] = botocore._parse_shape(member, child)
        return parsed


class _EC2Parser(_QueryParser, parsers.EC2QueryParser):
    pass


def _members_by_tag(shape: Any) -> dict[str, tuple[str, Any]] | None:
    """None unless each member is simply one child element, which leaves the other forms to botocore."""
    members = shape.members.items()
    special = shape.metadata.get("exception") or shape.is_tagged_union
    if special or any(each.serialization.keys() - {"name", "queryName"} for _, each in members):
        return None
    return {each.serialization.get("name", name): (name, each) for name, each in members}


class _Parsers(parsers.ResponseParserFactory):
    def create_parser(self, protocol_name: str) -> Any:
        ours: dict[str, Any] = {"query": _QueryParser, "ec2": _EC2Parser}
        parser: Any = ours.get(protocol_name) or parsers.PROTOCOL_PARSERS[protocol_name]
        return parser(timestamp_parser=_timestamp)


def _timestamp(value: Any) -> datetime:
    """Parses the ISO format directly, because botocore is slow at it and a listing holds thousands."""
    if isinstance(value, str) and value.endswith("Z"):
        with suppress(ValueError):
            return datetime.fromisoformat(value)
    return parse_timestamp(value)
