"""Short, stable digests. They are stored in AWS, so the encoding must never change."""

import hashlib
import json


def digest(*values: object, length: int = 12) -> str:
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:length]
