"""Whether a take is whole, when its words are spoken, and where to cut it into clips."""
