"""From a request and the voice profiles to the keys that its audio is found by."""
