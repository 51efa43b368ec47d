"""A token webhook that lets the test API server accept EKS tokens.

Such a token is a presigned STS URL. EKS would fetch it; here it is only read.
"""

import base64
import contextlib
import hashlib
import hmac
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

PREFIX = "k8s-aws-v1."


@contextlib.contextmanager
def token_webhook(cluster):
    """Yields its URL. Whoever has a valid token is an administrator."""

    class Review(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = {
                "authenticated": is_valid(review.pop("spec")["token"], cluster),
                "user": {"username": "aws-identity", "groups": ["system:masters"]},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({**review, "status": status}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Review) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def is_valid(token, cluster):
    """The signature is checked if the key is the test's own: no other key's secret is known here."""
    if not token.startswith(PREFIX) or token.endswith("="):
        return False
    try:
        url = urlsplit(base64.urlsafe_b64decode(token.removeprefix(PREFIX) + "==").decode())
        query = dict(parse_qsl(url.query))
        signature = query.pop("X-Amz-Signature")
        key_id, scope = query["X-Amz-Credential"].split("/", 1)
        return (
            query["Action"] == "GetCallerIdentity"
            and query["X-Amz-SignedHeaders"] == "host;x-k8s-aws-id"
            and int(query["X-Amz-Expires"]) <= 900
            and (
                key_id != os.environ.get("AWS_ACCESS_KEY_ID")
                or signature == _sign(url, query, scope, cluster)
            )
        )
    except (KeyError, ValueError):
        return False


def _sign(url, query, scope, cluster):
    request = (
        f"GET\n/\n{urlencode(sorted(query.items()), quote_via=quote)}\n"
        f"host:{url.netloc}\nx-k8s-aws-id:{cluster}\n\nhost;x-k8s-aws-id\n{hashlib.sha256().hexdigest()}"
    )
    text = f"AWS4-HMAC-SHA256\n{query['X-Amz-Date']}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    key = f"AWS4{os.environ['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in (*scope.split("/"), text):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()
