"""Models that listen: recognition, checking a take against its text, and predicted quality.

They need the extra `listen`, and they block. Import them only where they are used, and off the event loop.
"""

import os

# Each library reads its switch when it is first imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
