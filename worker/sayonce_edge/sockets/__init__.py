"""Speech over WebSockets. Each sentence is an ordinary request for speech, so sockets share HTTP's cache.

    handshake   accepts the socket, and picks the provider's protocol
    session     hands each message to its context
    context     one stream of text in and audio out, which the client names; a socket may have several
    lines       buffers a context's text until a line (usually a sentence) is complete
    scheduler   decides when to request the lines, and sends their audio in order
    batch       joins neighbouring lines into one request
    caller      checks the key, then asks the edge's cache or the origin
    framer      cuts the audio into messages, with timings and cache reports
    splicing/   makes one valid stream of separately encoded sentences

In observe mode the session gives the socket to `relay`, which passes it through to the provider.
"""
