"""What Vapi and jambonz send."""

import json


def vapi_message(text, rate=24000, call="call-1", turns=2):
    """Everything that is the customer's says "secret"."""
    transcript = [{"role": "user", "message": "My secret is out.", "time": turn} for turn in range(turns)]
    customer = {"number": "+91-secret"}
    return {
        "message": {
            "type": "voice-request",
            "text": text,
            "sampleRate": rate,
            "timestamp": turns,
            "call": {"id": call, "customer": customer},
            "customer": customer,
            "artifact": {"messages": transcript},
        }
    }


async def jambonz_turn(client, *texts):
    for text in texts:
        await client.send(type="stream", text=text)
    await client.send(type="flush")


async def jambonz_audio(client):
    """Reads to the close. Gives the binary frames joined, and the other messages."""
    frames = [frame async for frame in client.connection]
    audio = b"".join(each for each in frames if isinstance(each, bytes))
    return audio, [json.loads(each) for each in frames if isinstance(each, str)]
