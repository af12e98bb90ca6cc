"""Who is on a socket. The key is checked again for every message and every sentence."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from secrets import token_hex

from sayonce_edge.auth.access import Access, Guard, KeyRole
from sayonce_edge.auth.permissions import check_allowed, with_headers
from sayonce_edge.dialects import CREDENTIALS, KEY_HEADERS
from sayonce_edge.dialects.socket_protocol import Dial, SocketProtocol
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields
from sayonce_edge.http.messages import MAX_BODY_BYTES, Request
from sayonce_edge.http.websocket import Socket
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.keys.splits import with_arm
from sayonce_edge.model.rendition import Reply
from sayonce_edge.model.request import SOCKET_SESSION, SpeechRequest
from sayonce_edge.pipeline.lookup import Lookup
from sayonce_edge.pipeline.origin_protocol import EdgeSignatures
from sayonce_edge.pipeline.ports import Ports
from sayonce_edge.state.edge_state import EdgeState


@dataclass(frozen=True, slots=True)
class Services:
    ports: Ports
    guard: Guard
    lookup: Lookup
    signatures: EdgeSignatures


def bare_key(given: str) -> str:
    """Without any `Bearer` before it."""
    return given.strip().rpartition(" ")[2]


class SocketCaller:
    def __init__(self, services: Services, request: Request, query: Mapping[str, str]) -> None:
        self.query = query
        """The URL's, without credentials."""
        self._services = services
        self._request = request
        self._session = SOCKET_SESSION + token_hex(16)
        self.is_known = False

    async def read(self, data: bytes, protocol: SocketProtocol) -> tuple[Fields, EdgeState, Access]:
        """A message without its credentials, which would otherwise be keyed and sent on, and who sent it."""
        if len(data) > MAX_BODY_BYTES:
            raise Refusal(Cause.BODY_TOO_LARGE, f"The message is over {MAX_BODY_BYTES // 1024} KiB.")
        fields = protocol.decode(data)
        keys = [key for name in CREDENTIALS if (key := fields.text(name))]
        if keys and not self.is_known:
            # The key came in a message. From now on the guard finds it in the header that it reads first.
            headers = {**self._request.headers, KEY_HEADERS[0]: bare_key(keys[0])}
            self._request = replace(self._request, headers=headers)
        return fields, *await self.check()

    async def check(self) -> tuple[EdgeState, Access]:
        ports = self._services.ports
        state = await ports.state()
        access = self._services.guard(self._request, state, ports.clock())
        self.is_known = True
        return state, access

    def resolve(
        self, pattern: SpeechRequest, state: EdgeState, access: Access
    ) -> tuple[SpeechRequest, ResolvedVoice]:
        """The pattern with the handshake's headers, and its voice. The session defaults to the socket."""
        pattern = with_headers(pattern, self._request.headers)
        resolved = state.voices.resolve(with_arm(pattern, state.voices))
        check_allowed(pattern, resolved, access)
        return replace(pattern, session=pattern.session or self._session), resolved

    async def connect(self, dial: Dial, access: Access) -> Socket:
        ports = self._services.ports
        if ports.origin_socket is None:
            raise Refusal(Cause.UNAVAILABLE, "This host cannot open a socket to the origin.")
        return await ports.origin_socket(self._services.signatures.signed_dial(dial, access, ports.clock()))

    async def count_sentence(self, access: Access) -> None:
        if access.rate and not await self._services.ports.allow(access.id, access.rate):
            message = f"This key may make {access.rate} requests a minute. On a socket, each sentence is one."
            raise Refusal(Cause.RATE_LIMITED, message, retry_after=math.ceil(60 / access.rate))

    async def look_up(self, sentence: SpeechRequest) -> Reply | None:
        """Counts one sentence, and gives the edge's own audio for it. `None` lets it go to the origin."""
        state, access = await self.check()
        await self.count_sentence(access)
        lookup = self._services.lookup
        keyed = await lookup.key(sentence, state, access)
        try:
            if hit := await lookup.find(keyed):
                return hit
            await lookup.check_miss(keyed)
        except Refusal as refusal:
            return await self.published(sentence, refusal)
        return None

    async def speak(
        self, speech: SpeechRequest, on_admitted: Callable[[], None], *, is_joined: bool
    ) -> Reply:
        """For sentences that `look_up` has let through. The edge may hold several as one rendition."""
        lookup = self._services.lookup
        keyed = await lookup.key(speech, *await self.check())
        hit = await lookup.find(keyed) if is_joined else None
        return hit or await lookup.forward(keyed, on_admitted=on_admitted)

    async def published(self, sentence: SpeechRequest, refusal: Refusal) -> Reply:
        """The published audio without timings, as most of it is. Raises `refusal` if there is none."""
        if sentence.timestamps and refusal.cause in (Cause.NOT_PUBLISHED, Cause.UNAVAILABLE):
            lookup = self._services.lookup
            with suppress(Refusal):
                keyed = await lookup.key(replace(sentence, timestamps=False), *await self.check())
                catalogue_only = replace(keyed.access, role=KeyRole.PUBLIC, budget=None)
                if hit := await lookup.find(replace(keyed, access=catalogue_only)):
                    return hit
        raise refusal
