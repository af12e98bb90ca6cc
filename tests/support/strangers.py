"""Unknown texts, put straight to a host's handler, since HTTP would cost more than the edge does.

It runs on CPython and on Pyodide.
"""

import json
from collections import Counter

from sayonce_edge.http.messages import Request


async def refusals(handle, key, count):
    """How many replies there were of each status and code."""
    seen = Counter()
    for number in range(count):
        body = json.dumps({"text": f"No {number}", "voice": "asha"}).encode()
        reply = await handle(Request("POST", "/v1/speech", headers={"xi-api-key": key}, body=body))
        seen[f"{reply.status} {json.loads(await reply.read())['error']['code']}"] += 1
    return seen
