from sayonce.admin.comparison.arms import arms_of
from sayonce.admin.comparison.speaking import speaker_for
from sayonce.config.loading import parse
from tests.support.gateway import VOICE, settings_for


async def test_phrases_come_from_earlier_texts_or_else_from_the_text_itself(sim, store):
    config = parse(settings_for(sim.url, store))
    arms = arms_of(config, [VOICE], ["sentence", "phrase"], "en")
    texts = [
        "Your reservation by the harbour is now confirmed.",
        "Your reservation by the harbour has lapsed.",
    ]
    async with speaker_for(config, arms) as speaker:
        jobs = [await speaker.plan(arms[1], text) for text in texts]
        price = speaker.characters_to_pay(jobs)
        joins = [len((await speaker.speak(job)).joins) for job in jobs]
    assert [[(part.text, bool(part.folder)) for part in job.parts] for job in jobs] == [
        [("Your reservation by", True), ("the harbour", False), ("is now confirmed.", True)],
        [("Your reservation by the harbour", True), ("has lapsed.", False)],
    ]
    assert [call.text for call in sim.calls] == [texts[0], "the harbour", "has lapsed."]
    assert (joins, price) == ([2, 1], sim.characters)
