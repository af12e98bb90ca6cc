"""The values that the edge and the origin share: a request, its voice, its format and its outcome."""
