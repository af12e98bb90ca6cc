"""eSpeak NG, on this machine."""
