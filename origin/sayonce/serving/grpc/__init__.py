"""Google's gRPC service, on the gateway's own port.

    pipe        takes over a connection that opens as HTTP/2, and joins it to a grpcio server on loopback
    service     that server. It makes each unary call a request to the edge's REST routes.
    stream      makes `StreamingSynthesize` a socket of the edge's
    messages    protobuf to JSON, and the edge's errors to gRPC's

Only `pipe` is imported at start-up. The rest needs the extra `grpc`, and is loaded for the first client.
"""
