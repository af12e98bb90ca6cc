"""Values in any sentence. The cases are model-written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce.planning.readings import find_values, language_of, vocabulary
from tests.edge.text.strategies import seeded

# Each value is written as [text=reading].
_VALUE = re.compile(r"\[(.*?)=(.*?)\]")
CERTAIN = {
    "en-us": """
        Your [2=two] lattes come to [$4.50=four dollars and fifty cents].
        A table for [4=four] people at [7:30 pm=seven thirty p.m.]!
        We open at [9:00=nine o'clock] and close at [5 p.m.=five p.m.]
        It is on Monday, [2 pm-4 pm=two p.m. to four p.m.].
        We are open from [2-4 pm=two to four p.m.].
        It is a [12 oz.=twelve ounce] cup with [2%=two percent] milk.
        It weighs [16oz=sixteen ounces].
        It will be around [-4=minus four] degrees.
        Drive for [1.6=one point six] kilometers, then for [700=seven hundred] meters.
        Your balance is [1990=one thousand nine hundred ninety] in credit.
        I found one for [151=one hundred fifty one] credits.
        It weighs [300,000=three hundred thousand] tons.
        They raised [$2.5 million=two point five million dollars].
        Keep the [5=five] dollar bill and buy [2.5=two point five] pounds of rice.
        Your booking ID is '[713=seven one three]'.
        [048291=zero four eight, two nine one] is your verification code.
        Use the card ending in [2025=two zero two five].
        Call [911=nine one one] or come to room [305=three zero five].
        Press [1=one], [2=two] or [3=three].
        It leaves on the [21st=twenty first].
        It is due on [March 5=March fifth].
        Come on [5 March 2025=fifth of March twenty twenty five], [3 pm=three p.m.].
        It shipped on [2025-03-04=March fourth twenty twenty five].
        Call us at [415-555-0123=four one five, five five five, zero one two three] by [5=five] o'clock.
        Only [5=five] may enter.
    """,
    "mr": """
        तुमची शिल्लक [₹१,२५०=एक हजार दोनशे पन्नास रुपये] आहे.
        [500 रु.=पाचशे रुपये] जमा झाले.
        सकाळी [10.30=साडे दहा] वाजता या.
        तुमचा ओटीपी [४८२९=चार आठ दोन नऊ] आहे.
        [15 मे=पंधरा मे] रोजी [3=तीन] तिकिटे मिळतील.
        [2500=दोन हजार पाचशे] रुपयांचे बिल आले.
    """,
    "hi": """
        ज़रूर, [₹2 करोड़=दो करोड़ रुपये] मिलेंगे और [5=पाँच] दिन लगेंगे।
        आपकी EMI [₹4,500=चार हज़ार पाँच सौ रुपये] है।
        आपका OTP [4829=चार आठ दो नौ] है।
        गाड़ी [17:30=शाम साढ़े पाँच] बजे आएगी।
        वह [10वीं=दसवीं] में [85%=पचासी प्रतिशत] लाई।
    """,
}
DOUBTFUL = {
    "en": """
        It was built in 1990.
        Your $20 earns interest.
        The 12 oz costs more.
        In 1990 people were happy.
        We are closed for the balance of 2024.
        Your plan is ending in 2025.
        Add 3/4 of a cup, or 1 1/2 cups.
        It takes 10-12 days.
        It is 5 m long and 6 ft wide.
        It is 5 in wide.
        You have 5 GB left.
        It is 6' tall.
        The class of '99 is here.
        Install version 2.10 or 1.2.3.
        It needs Python 3.9 now.
        It is due on 03/04/2025.
        It is due on 31 April.
        In March 5 people left.
        They won 2:1, or was it 10:15?
        Come at 10.30 or at 17:30.
        We meet at 2200 hours.
        It costs $5 M, or $5k, or US$5, or $5 CAD, or $5/month.
        It costs AED 50 or ¥ 50.
        It costs 1.500 or 1, 250.
        It is between $5 and $10 million, or $5 to 10.
        It is $2 and a half million, or $5 grand, or US $5.
        Come on 5 and 6 March, or from March 5 to 7.
        See No. 5 and #6.
        It is 5 x 3 or 5 + 3 or 5 °C.
        Take the 28X to gate B12.
        We got 404 errors.
        Call 150 customers.
        The room is 150.
        Take room 101-105.
        We have 5 hundred.
        Latte -2
        Agent 007 is here.
        Take some 12 oz cups.
        Choose option 1 - 4 pm.
        <say-as interpret-as="digits">Press 12 now</say-as>
        Su pedido llega en 5 minutos y es para la casa.
        आपके 5 टिकट
    """,
    "mr": """
        रु. 5 लाखांचे कर्ज आहे.
        तो 5 व्या मजल्यावर आहे.
        ते 5ला येतील.
        तो 1990 साली आला.
        अंतर 5 कि.मी. आहे.
        सकाळी 10 वा. या.
        सकाळी 10वा. या.
        Your ride is 5 minutes away.
    """,
    "hi": """
        ₹5 से 10 लाख तक मिलेगा।
        ₹5 अरब का सौदा है।
        वार्ड 5 मे जाइए।
        आपके पास 5 GB बचा है।
        कुल 2 लाख 50 हजार लोग आए।
    """,
}


def rows(table):
    return [(language, row.strip()) for language, text in table.items() for row in text.strip().splitlines()]


def marked(sentence, language):
    for start, end, _, reading in reversed(find_values(sentence, language)):
        sentence = f"{sentence[:start]}[{sentence[start:end]}={reading.text}]{sentence[end:]}"
    return sentence


@pytest.mark.parametrize(("language", "expected"), rows(CERTAIN))
def test_a_certain_value_is_read_with_all_that_belongs_to_it(language, expected):
    assert marked(_VALUE.sub(r"\1", expected), language) == expected


@pytest.mark.parametrize(("language", "sentence"), rows(DOUBTFUL))
def test_a_doubtful_value_is_left_to_the_engine(language, sentence):
    assert marked(sentence, language) == sentence


def test_with_no_language_the_sentence_must_show_its_own():
    assert marked("The table is for 4 and it is yours.", None) == "The table is for [4=four] and it is yours."
    assert language_of("तुमच्या खात्यात 5 रुपये आहेत आणि ते तुमचे आहेत.", None) == "mr"
    assert find_values("Total: 4", None) == []
    assert find_values("Il y a 4 places dans la salle et une table.", None) == []


_PIECES = sorted(
    {piece for _, row in rows(CERTAIN) + rows(DOUBTFUL) for piece in _VALUE.sub(r"\1", row).split()}
)
_PIECES += ["İ", "\u200d", "\u093c", "\xa0", "\n", "5", "12", "१२"] * 10


@seeded
@given(st.lists(st.sampled_from(_PIECES), max_size=8).map(" ".join), st.sampled_from(["en-in", "mr", "hi"]))
def test_values_are_whole_in_order_and_in_the_vocabulary(sentence, language):
    reached = 0
    for start, end, kind, reading in find_values(sentence, language):
        assert reached <= start < end <= len(sentence)
        assert re.search(r"\d", sentence[start:end])
        assert not sentence[:start][-1:].isalnum() and not sentence[end:][:1].isalnum()
        assert set(reading.words) <= set(vocabulary(language).words(kind))
        reached = end
