"""What the engines that run on this machine share.

eSpeak NG and Piper are GPL and not thread-safe, so they run in worker processes. Only the `worker.py`
modules load them, and the gateway never imports those.
"""
