"""Whether a take says its text, and how surely that is known. It needs the extra `listen`."""
