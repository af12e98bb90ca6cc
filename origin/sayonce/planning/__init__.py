"""From a text to the clips that it is made of. Nothing here does I/O."""
