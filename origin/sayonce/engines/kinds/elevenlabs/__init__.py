"""ElevenLabs, over HTTP."""
