"""The console's files, for an edge to pass on under the policy in `sayonce_edge.routes.console`."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter
from fastapi import Request as Incoming
from fastapi.responses import Response

from sayonce.serving.routes.signed import SignedRequests
from sayonce_edge.errors import Cause, Refusal

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def routes(signed: SignedRequests) -> APIRouter:
    """Files are read once, so a request's path never reaches the file system."""
    router = APIRouter()
    served = {
        "/" if file.name == "index.html" else f"/console/{file.name}": (file.read_bytes(), media_type)
        for file in (files("sayonce") / "console").iterdir()
        if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    }

    @router.get("/")
    @router.get("/console/{name}")
    async def console_file(request: Incoming) -> Response:
        await signed.read(request.scope, request.receive)
        if request.scope["path"] not in served:
            raise Refusal(Cause.NOT_FOUND, "The console has no such file.")
        content, media_type = served[request.scope["path"]]
        return Response(content, media_type=media_type)

    return router
