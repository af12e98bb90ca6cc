"""Speech to text for the gateway's callers, in OpenAI's two protocols.

`transcriber.py` admits callers and runs the processes. `uploads.py` answers a file, and `realtime.py` a
socket. Only `worker/` imports the models, and it runs in those processes.
"""
