"""ElevenLabs' dialogue routes."""

from base64 import b64decode
from itertools import groupby

from loadtest.simulator import MS_PER_CHARACTER
from sayonce_edge.model.formats import FORMATS
from tests.support.audio import seconds
from tests.support.gateway import SHARED, bearer, status

TURNS = [
    {"text": "नमस्कार. अाज कसे आहात?", "voice_id": "asha"},
    {"text": "मी ठीक आहे. धन्यवाद.", "voice_id": "ravi"},
]
ROUTES = ("convert", "stream", "convert_with_timestamps", "stream_with_timestamps")


async def replies(sdk, route, inputs=TURNS, **options):
    call = getattr(sdk.elevenlabs.text_to_dialogue, route)
    result = call(inputs=inputs, request_options={"additional_headers": SHARED}, **options)
    return [await result] if route == "convert_with_timestamps" else [part async for part in result]


def audio_in(parts):
    return b"".join(part if isinstance(part, bytes) else b64decode(part.audio_base_64) for part in parts)


def said_in(parts):
    """Each turn as its segments and the characters beside them give it."""
    stretches = [
        (each, "".join(part.alignment.characters[each.character_start_index : each.character_end_index]))
        for part in parts
        for each in part.voice_segments
    ]
    by_turn = groupby(stretches, lambda stretch: (stretch[0].dialogue_input_index, stretch[0].voice_id))
    return [{"text": "".join(text for _, text in turn), "voice_id": voice} for (_, voice), turn in by_turn]


async def test_several_voices_are_one_repaired_take_for_every_route_and_format(sdk, sim):
    length = sum(len(turn["text"]) for turn in TURNS) * MS_PER_CHARACTER / 1000 - MS_PER_CHARACTER / 1000
    for index, name in enumerate(FORMATS):
        route = ROUTES[index % len(ROUTES)]
        cold, warm = [audio_in(await replies(sdk, route, output_format=name)) for _ in range(2)]
        assert cold == warm
        assert -0.001 <= seconds(cold, name) - length <= 0.08
    [call] = sim.calls
    assert call.body["inputs"] == [
        {"text": "नमस्कार. आज कसे आहात?", "voice_id": "ASHA_ID"},
        {"text": "मी ठीक आहे. धन्यवाद.", "voice_id": "RAVI_ID"},
    ]


async def test_segments_say_who_speaks_which_characters_and_when(sdk):
    long = [TURNS[0], {"text": "please hold " * 40, "voice_id": "ravi"}, TURNS[0]]
    assert said_in(await replies(sdk, "stream_with_timestamps", long, output_format="pcm_24000")) == long
    [whole] = await replies(sdk, "convert_with_timestamps", output_format="pcm_24000")
    assert said_in([whole]) == TURNS
    first, second = whole.voice_segments
    change = (len(TURNS[0]["text"]) - 1) * MS_PER_CHARACTER / 1000
    assert (first.start_time_seconds, first.end_time_seconds, second.start_time_seconds) == (
        0,
        change,
        change,
    )


async def test_one_voice_shares_its_sentences_with_plain_speech(gateway, sdk, sim):
    turns = [{**turn, "voice_id": "asha"} for turn in TURNS]
    assert said_in(await replies(sdk, "stream_with_timestamps", turns)) == turns
    assert len(sim.calls) == 1
    assert status(await gateway.speak("मी ठीक आहे. नमस्कार.", voice="asha")).startswith("hit")


async def test_a_public_key_may_cast_only_voice_profiles(start, sections):
    async with start(**sections, server={"auth": "keys"}) as gateway:
        for voice, expected in (("ravi", 200), ("RAVI_ID", 200), ("someone", 403)):
            body = {"inputs": [TURNS[0], {**TURNS[1], "voice_id": voice}]}
            response = await gateway.client.post(
                "/v1/text-to-dialogue", json=body, headers=bearer("public", budget=1000)
            )
            assert response.status_code == expected


async def test_an_engine_that_has_no_dialogue_says_so(gateway):
    body = {
        "inputs": [
            {**turn, "voice_id": voice} for turn, voice in zip(TURNS, ("marathi", "hindi"), strict=True)
        ]
    }
    response = await gateway.client.post("/v1/text-to-dialogue", json=body)
    assert response.status_code == 422
    assert "eSpeak NG cannot speak a dialogue" in response.json()["detail"]["message"]
