"""What `explain`, `compare`, `purge` and `forget` do."""
