"""Bodies too large for an edge to hold, which go to the origin as they arrive."""

from sayonce_edge.auth.access import Access
from sayonce_edge.http.messages import Request, Response
from sayonce_edge.http.url_names import bare_path
from sayonce_edge.pipeline.origin_protocol import OriginClient
from sayonce_edge.routes.responses import streamed

AUDIO_PATHS = ("/v1/audio/transcriptions", "/v1/audio/transcriptions/")
DOCUMENT_PATH = "/v1/admin/narration-script"
PATHS = (*AUDIO_PATHS, DOCUMENT_PATH)


def is_upload(path: str) -> bool:
    """Whether it is a route whose body a host leaves unread, in `Request.upload`."""
    return bare_path(path) in PATHS


async def passed_on(origin: OriginClient, origin_path: str, request: Request, access: Access) -> Response:
    answer = await origin.upload(origin_path, request, access)
    headers = {"content-type": answer.headers["content-type"], "cache-control": "no-store"}
    return Response(200, headers, streamed(answer.chunks()), answer.close)
