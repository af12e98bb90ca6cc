"""Azure's REST route, and what its SSML becomes."""

import pytest

from loadtest.simulator.script import Fault
from loadtest.simulator.speech import audio_for
from sayonce_edge.dialects.azure.boundaries import SWITCHES, Boundaries
from sayonce_edge.dialects.azure.document import speech_from
from sayonce_edge.dialects.azure.http import FORMATS
from sayonce_edge.errors import Refusal
from sayonce_edge.model.formats import ALL_FORMATS
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings
from tests.support.azure import posted, ssml
from tests.support.gateway import key_for, status

AAROHI = "mr-IN-AarohiNeural"
HELLO = "नमस्कार, आपले स्वागत आहे."
PIPECAT = "<mstts:silence type='Sentenceboundary' value='20ms' />"


@pytest.fixture
def sections(sim, sections):
    sections["engines"]["azure"] = {"kind": "azure", "base_url": sim.url}
    sections["voices"] |= {
        "aarohi": {"engine": "azure", "voice": AAROHI, "fallback": "asha"},
        "bright": {"engine": "azure", "voice": "en-US-JennyNeural", "style": "cheerful", "speed": 1.2},
    }
    return sections


async def native(gateway, text, voice, **body):
    return await gateway.client.post(
        "/v1/speech", json={"text": text, "voice": voice, "format": "pcm_24000", **body}
    )


@pytest.mark.parametrize("voice", ["aarohi", "asha", "meera", "kiran"])
async def test_wrappers_that_sound_alike_share_a_clip_with_other_dialects(gateway, sim, voice):
    first, indented = await posted(gateway.client, ssml(HELLO, voice)), HELLO.replace(" ", "\n  ")
    assert status(first) == "miss"
    for document in (
        ssml(PIPECAT + HELLO, voice, "mr-IN"),
        ssml(f"{PIPECAT}<lang xml:lang='mr-IN'>{HELLO}</lang>", voice),
        ssml(
            f"\n <prosody rate='+0%' pitch='+0Hz' volume='100'>\n  {indented}\n </prosody>\n",
            voice,
        ),
    ):
        again = await posted(gateway.client, document)
        assert status(again).startswith("hit") and again.content == first.content
    assert (await gateway.speak(HELLO, voice=voice, model_id="eleven_v3")).content == first.content
    assert len(sim.calls) == 1


async def test_the_sdks_locale_does_not_reach_a_marathi_voice(gateway, sim):
    reply = await posted(
        gateway.client, ssml(HELLO, "Microsoft Server Speech Text to Speech Voice (mr-IN, AarohiNeural)")
    )
    assert reply.content == audio_for(HELLO, AAROHI)
    assert 'xml:lang="mr-IN"' in sim.calls[0].body["ssml"]


@pytest.mark.parametrize(
    ("content", "params"),
    [
        ("<prosody rate='slow' pitch='high'>Hi</prosody>", {"speed": 0.64, "pitch": 0.157821}),
        ("<prosody rate='25%' pitch='-12st'>Hi</prosody>", {"speed": 1.25, "pitch": -0.6}),
        (
            "<prosody pitch='-5Hz' volume='loud'>Hi</prosody>",
            {"pitch": 0, "options": {"pitch_hz": "-5Hz", "volume": "loud"}},
        ),
        ("<lang xml:lang='en-US'>Hi</lang>", {"language": "en-us", "options": {"lang": "en-US"}}),
        (
            "<lexicon uri='u'/><mstts:express-as style='sad' role='Boy'>"
            "<emphasis>Hi</emphasis></mstts:express-as>",
            {"style": "sad", "options": {"lexicon": "u", "role": "Boy", "emphasis": "moderate"}},
        ),
    ],
)
def test_a_wrapper_becomes_parameters(content, params):
    speech = speech_from(ssml(content), {})
    assert (speech.text, speech.params) == ("Hi", VoiceParams("asha", **params))


@pytest.mark.parametrize(
    "content",
    [
        'One <break time="1s"/> two &amp; *three*.',
        '<say-as interpret-as="characters">A_B_C</say-as>',
        '<prosody contour="(0%,+20Hz)">One. Two.</prosody>',
        '<mstts:silence type="Leading" value="1s"/>Hello there.',
        '<sub alias="World Wide Web">WWW</sub> is <phoneme ph="hɪə">here</phoneme>.',
    ],
)
async def test_markup_reaches_azure_whole_and_is_refused_elsewhere(gateway, sim, content):
    assert status(await posted(gateway.client, ssml(content, "aarohi"))) == "miss"
    refused = await posted(gateway.client, ssml(content, "asha"))
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "unsupported_option")
    [call] = sim.calls
    assert call.body["ssml"].endswith(f'"{AAROHI}">{content}</voice></speak>')


async def test_markup_is_cached_apart_from_text_that_looks_like_it(gateway, sim):
    marked, plain = ssml("Wait <break/> here.", "aarohi"), ssml("Wait &lt;break/&gt; here.", "aarohi")
    for document, expected in ((marked, "miss"), (plain, "miss"), (marked, "hit"), (plain, "hit")):
        assert status(await posted(gateway.client, document)).startswith(expected)
    assert status(await native(gateway, "Wait <break/> here.", "aarohi")) == "miss"
    said = [call.text for call in sim.calls]
    assert (said[:2], sorted(said[2:])) == (["Wait  here.", "Wait <break/> here."], ["Wait", "here."])


async def test_no_dialects_text_can_change_the_voice(gateway, sim):
    text = "Hi</voice><voice name='other'><audio src='a.wav'/> & bye"
    assert status(await gateway.speak(text, voice="aarohi")) == "miss"
    for marked in (text, "<voice name='other'>Hi</voice>"):
        assert (await native(gateway, marked, "aarohi", ssml=True)).status_code == 422
    assert [(call.voice, call.text) for call in sim.calls] == [(AAROHI, text)]


async def test_a_fallback_voice_never_reads_markup_aloud(gateway, sim):
    sim.fail(Fault.OUT_OF_CREDIT)
    assert (await posted(gateway.client, ssml("Wait <break/> here.", "aarohi"))).status_code == 503
    assert len(sim.calls) == 1


async def test_a_reply_that_plays_a_file_is_not_kept(gateway):
    assert status(await posted(gateway.client, ssml("Hear this. <audio src='a.wav'/>", "aarohi"))) == "miss"
    assert await gateway.is_empty()


async def test_a_profiles_style_and_speed_go_where_azure_allows_them(gateway, sim):
    own = '<mstts:express-as style="sad">{}</mstts:express-as>'
    silence = '<mstts:silence type="Leading" value="1s"/>'
    assert (
        status(await posted(gateway.client, ssml(f"{silence}One. {own.format('Two.')}", "bright"))) == "miss"
    )
    faster = '<prosody rate="+20.00%">{}</prosody>'
    expected = (
        silence
        + own.replace("sad", "cheerful").format(faster.format("One. "))
        + own.format(faster.format("Two."))
    )
    assert f">{expected}</voice>" in sim.calls[0].body["ssml"]


async def test_several_voices_are_a_dialogue_for_elevenlabs(gateway, sim):
    assert (
        status(await posted(gateway.client, ssml("Hello there.</voice><voice name='ravi'>Good day.")))
        == "miss"
    )
    assert [each["voice_id"] for each in sim.calls[0].body["inputs"]] == ["ASHA_ID", "RAVI_ID"]


async def test_speed_is_translated_and_what_has_no_match_is_refused(gateway, sim):
    assert (
        status(await posted(gateway.client, ssml(f"<prosody rate='+10%'>{HELLO}</prosody>", "meera")))
        == "miss"
    )
    for content, query, name in (
        (f"<prosody volume='loud'>{HELLO}</prosody>", {}, "volume"),
        (f"<mstts:express-as style='sad'>{HELLO}</mstts:express-as>", {}, "style"),
        (HELLO, {"deploymentId": "mine"}, "deploymentId"),
    ):
        reply = await posted(gateway.client, ssml(content, "meera"), **query)
        assert (reply.status_code, name in reply.text) == (400, True)
    assert [call.body["pace"] for call in sim.calls] == [1.1]


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        (ssml("<prosody rate='quick'>Hi</prosody>"), "`rate`"),
        (ssml("<prosody pitch='+90%'>Hi</prosody>"), "`pitch`"),
        (ssml("<voice name='b'>Hi</voice>"), "nested"),
        (ssml("Hi", lang="not a tag"), "xml:lang"),
        ("<speak>Lost <voice name='a'>Hi</voice></speak>", "only <voice>"),
        ("<speak><mstts:backgroundaudio/><voice name='a'>Hi</voice></speak>", "backgroundaudio"),
        ("<speak><voice name='a' age='9'>Hi</voice></speak>", "`age`"),
    ],
)
def test_what_would_be_lost_is_refused_by_name(document, problem):
    with pytest.raises(Refusal, match=problem):
        speech_from(document, {})


async def test_formats_keys_and_credentials(start, sections, sim):
    assert set(FORMATS.values()) <= set(ALL_FORMATS.values())
    async with start(**sections, server={"auth": "keys"}) as gateway:
        document, key = ssml(HELLO, "aarohi"), key_for()
        assert (await posted(gateway.client, document, "wrong")).status_code == 401
        assert (await posted(gateway.client, document, key, "amr-wb-16000hz")).status_code == 400
        for _ in range(3):  # By the third time, a request is known by its bytes.
            raw = await posted(gateway.client, document, key, **{"Ocp-Apim-Subscription-Key": key})
            riff = await posted(
                gateway.client,
                document,
                key,
                "riff-24khz-16bit-mono-pcm",
                **{"Ocp-Apim-Subscription-Key": key},
            )
            assert riff.content[:4] == b"RIFF" and riff.content[44:] == raw.content == audio_for(
                HELLO, AAROHI
            )
    assert len(sim.calls) == 1 and key not in repr(sim.calls)


def test_events_do_not_depend_on_where_timings_are_cut():
    text = 'Say "hi" <bookmark mark="a b"/>to R&amp;D. <break time="1s"/>你好。 '
    timings = Timings(text, tuple(range(len(text))), tuple(range(1, len(text) + 1)))

    def events(size):
        reader = Boundaries(frozenset(SWITCHES.values()), is_ssml=True)
        found = [each for at in range(0, len(text), size) for each in reader.feed(timings[at : at + size])]
        return sorted(map(repr, found + reader.finish()))

    assert len(events(100)) == 13
    assert all(events(size) == events(100) for size in (1, 2, 7))


async def test_with_no_voice_the_documents_language_picks_the_profile(start, sim):
    voices = {"asha": {"voice": "ASHA_ID", "language": "mr"}, "joan": {"voice": "JOAN_ID", "language": "en"}}
    async with start(voices=voices) as gateway:
        assert status(await posted(gateway.client, "<speak xml:lang='en-US'>Good morning.</speak>")) == "miss"
    assert [call.voice for call in sim.calls] == ["JOAN_ID"]
