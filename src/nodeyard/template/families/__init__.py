"""The user data format of each image family."""

from collections.abc import Mapping

from nodeyard.spec import Family
from nodeyard.template.boot import Format
from nodeyard.template.families import al2, al2023, bottlerocket, custom, ubuntu, windows

FORMATS: Mapping[Family, Format] = {
    "AL2023": al2023.FORMAT,
    "AL2": al2.FORMAT,
    "Ubuntu": ubuntu.FORMAT,
    "Bottlerocket": bottlerocket.FORMAT,
    "Windows2019": windows.FORMAT,
    "Windows2022": windows.FORMAT,
    "Windows2025": windows.FORMAT,
    "Custom": custom.FORMAT,
}
