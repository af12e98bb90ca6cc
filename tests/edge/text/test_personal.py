"""The sentences here and in the two data files are model-written and model-labelled."""

import json

import pytest

from sayonce_edge.text.personal import MAY_STAY_IN_MEMORY, Personal, personal_reason, stricter
from sayonce_edge.text.repair import repair
from tests.support.paths import DATA


def rows(name):
    return list(map(json.loads, (DATA / name).read_text("utf-8").splitlines()))


CASES = {
    Personal.DIGITS: [
        "Your code is 4821.",
        "कोड ४ ८ २ १ आहे.",
        "48-21",
        "4 – 8 – २ – 1",
        "4, 8, 2, 1",
        "4. 8. 2. 1.",
        "٤٨٢١",
        "验证码是四八二一",
        "Four, eight, two, one",
        "चार आठ दोन एक",
        "four oh double two",
        "forty-eight twenty-one",
        "फोर एट टू वन",
        "Born on 12/05/90.",
        "A4B8C2D1",
        "_7_ _3_ _0_ _9_",
        "`73` `09`",
        "nau aath saat chhah",
        "ਸੱਤ ਤਿੰਨ ਪੰਜ ਨੌਂ",
        "ఏడు మూడు ఐదు తొమ్మిది",
        "ಏಳು ಮೂರು ಐದು ಒಂಬತ್ತು",
        "ഏഴ് മൂന്ന് അഞ്ച് ഒമ്പത്",
        "ସାତ ତିନି ପାଞ୍ଚ ନଅ",
        "سات تین پانچ نو",
        "سبعة ثلاثة خمسة تسعة",
        "sette tre zero nove",
        "sete, três, 0, nove",
        "семь три ноль девять",
        "अट्ठानवे बाईस पैंतालीस बारह",
        "Your code is 1, 2, 3, 4.",
        "Call 98 76 10-15 minutes later.",
        "Code 4821, valid 10-15 minutes.",
        '4<break time="1s"/>8<break time="1s"/>2<break time="1s"/>1',
        '<sub alias="4821">code</sub>',
    ],
    Personal.AMOUNT: [
        "₹५०",
        "$ 5",
        "5€",
        "Rs. 50",
        "Rs50",
        "INR 50",
        "50 usd",
        "50/-",
        "It is twenty dollars.",
        "5 lakh rupees",
        "a 5-dollar fee",
        "20 US dollars",
        "रु. ५०",
        "५०रु.",
        "५० रुपयांचे बिल",
        "पाचशे रुपये",
        "पंचवीस रुपये",
        "दो सौ रुपए",
        "50元",
        "五十块钱",
        "人民币50",
        "三百美元",
        "美元50",
        "Rupees five hundred only",
        "50 Canadian dollars",
        "Your balance is 523.50.",
        "शिल्लक २ लाख आहे.",
        "५० पैसे",
        "उनचास रुपये",
        "ரூ. 500",
        "৫০০ টাকা",
        "500円",
        "siebenhundertfünfzig Euro",
        "setecientos dólares",
        "sept cents euros",
        "пятьсот рублей",
        "pachshe rupaye",
        "₹ paanch sau",
        "unsath rupye",
        "পাঁচশো টাকা",
        "ஐந்நூறு ரூபாய்",
        "پانچ سو روپے",
        "خمسمائة ريال",
        "Your balance is 750.",
    ],
    Personal.EMAIL: [
        "Write to a.b@example.com.",
        "राम@उदाहरण.भारत",
        "asha at example dot com",
        "asha at gmail.com",
        "asha@okbank",
        "राजू ऐट जीमेल डॉट कॉम",
    ],
    Personal.SECRET: [
        "Your password is tiger lily.",
        "The card ending in 42 is blocked.",
        "Hello Asha Rao, your PIN is 482.",
        "482 is your OTP.",
        "Here is your PIN. It is 482.",
        "It is 482.",
        "It's four eight two.",
        "That's tiger42.",
        "482.",
        "वह चार आठ दो है।",
        "तो ४८२ आहे.",
        "Woh 482 hai.",
        "Ihr Code lautet sieben drei neun.",
        "您的密码是482。",
    ],
    Personal.BIRTH: ["Asha, you were born on 3 May.", "आपकी उम्र पैंतालीस साल है।", "您的生日是三月十二日。"],
    Personal.ADDRESS: ["Mr Rao lives at Flat 3B.", "Wir liefern an die Lindenstraße 5.", "送到中山路12号。"],
    Personal.NAME: [
        "Thanks, Rahul.",
        "Mr Kulkarni",
        "राहुल जी",
        "पाटील साहेब",
        "Hola María.",
        "王先生，您好。",
    ],
    None: [
        "Press 1 for sales, 2 for help.",
        "Open from 10:30 to 11.45.",
        "Open 10:00-18:00.",
        "At 10:30, 11:30 or 12:30.",
        "It takes 10-15 minutes.",
        "२४-४८ तास लागतील.",
        "Press 1, 2, 3, 4 or 5.",
        "Then press pound. 1 for help.",
        "पैसे ३ दिवसांत परत मिळतील.",
        "पोलीस पैसे मागत नाहीत.",
        "Visit us at example dot com.",
        "We are here 24/7/365.",
        "Room 101",
        "482",
        "It is 10:30.",
        "It is 100%.",
        "It is the 21st.",
        "It is 120 km.",
        "That's 25.",
        "आपके तीन लोन चल रहे हैं।",
        "Use 500 points on your next order.",
        "To pay your bill, call 198.",
        "Your home loan is approved at the Station Road branch.",
        "Tuesday @ 5 pm. Thanks.",
        "Open 24 hours, 7 days",
        "We accept rupees and dollars.",
        "Someone phoned anyone, no one",
        "गुरु ५ वाजता येतील.",
        "कृपया पैसे भरा.",
        "रुग्ण ५ आहेत.",
        "我们一块去。",
        "Dial *121*1# now.",
        "Do dollars work here?",
        "un due tre dos",
        "Open 9 A.M. - 5 P.M.",
        "Aapka 1 RuPay card taiyar hai.",
        "Error code 404.",
        "Asha hai aap theek hain.",
        "This is Priya from the bank.",
        "各位先生，欢迎光临。",
        "",
    ],
}


@pytest.mark.parametrize(("text", "reason"), [(text, reason) for reason in CASES for text in CASES[reason]])
def test_personal_reason(text, reason):
    assert personal_reason(text) is reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The stadium on the east side of the city holds about 45,000 people.", None),
        ("A 50 pound bag is the heaviest that may go on the belt here.", None),
        ("The stadium on the east side of the city was sold for $45,000 in May.", "amount"),
        ("The stadium on the east side of the city went for 45,000 pounds in May.", "amount"),
        ("As of this morning at the main branch, you have 45,000 left over.", "digits"),
        ("As of this morning at the main branch the balance stands at 45,000.", "digits"),
        ("A 50 pound fee was taken at the main branch early this morning.", "amount"),
        ("The one to read out at the gate on the east side is 482,193 77.", "digits"),
        ("It is 45,000.", "digits"),
        ("आज सकाळी मुख्य शाखेत ठरल्याप्रमाणे एका दिवसाच्या आत 45,000 जमा झाले आहेत.", "digits"),
    ],
)
def test_a_large_figure_is_a_quantity_only_in_impersonal_english_prose(text, reason):
    assert personal_reason(text) == reason


@pytest.mark.parametrize("case", rows("personal_cases.jsonl"), ids=lambda case: case["text"])
def test_speech_that_used_to_reach_the_disk(case):
    assert personal_reason(repair(case["text"], case["language"])) == case["reason"]


@pytest.mark.parametrize("language", ["en", "hi", "mr", "hi-Latn"])
@pytest.mark.parametrize("personal", [True, False])
def test_what_phone_agents_say(language, personal):
    sentences = rows("personal_sentences.jsonl")
    texts = [row["text"] for row in sentences if (row["language"], row["personal"]) == (language, personal)]
    assert len(texts) > 90
    assert [text for text in texts if bool(personal_reason(repair(text, None))) != personal] == []


@pytest.mark.parametrize("name", ["phone_sentences.jsonl", "more_phone_sentences.jsonl"])
def test_each_kind_in_phone_menus_and_calls(name):
    sentences = rows(name)
    reasons = [(row, personal_reason(repair(row["text"], None))) for row in sentences]
    assert len(sentences) >= 200
    assert [row["text"] for row, reason in reasons if bool(reason) != row["personal"]] == []
    never_held = [(row["text"], reason) for row, reason in reasons if row["kind"] in ("secret", "amount")]
    assert [text for text, reason in never_held if reason in MAY_STAY_IN_MEMORY] == []


def test_only_names_addresses_and_birth_dates_may_stay_in_memory():
    assert {"name", "address", "birth"} == MAY_STAY_IN_MEMORY


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("name", "secret", "secret"),
        ("digits", "name", "digits"),
        ("name", None, "name"),
        (None, "name", "name"),
    ],
)
def test_the_stricter_reason_wins(first, second, expected):
    assert stricter(first, second) == expected


@pytest.mark.parametrize("text", ["Your backup codes are K7B and Q2X.", "Your PINs are 482 and 913."])
def test_several_secrets_after_a_plural_cue(text):
    assert personal_reason(text) == "secret"
