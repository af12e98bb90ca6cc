"""Hashes, signatures and Bloom filters. Each gives the same bytes on every host."""
