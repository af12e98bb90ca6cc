"""A value of a known kind. The expected readings are model-written."""

import pytest

from sayonce.planning.readings import Kind, read, vocabulary


def said(kind, language, text):
    """`text` is the value, or a sentence with the value in braces."""
    before, value, after = text.replace("}", "{").split("{") if "{" in text else ("", text, "")
    reading = read(value, Kind(kind), language, before=before, after=after)
    return reading and reading.text


def cases(rows):
    """Each row is `language | text | reading`, with a dash for no reading."""
    split = [[cell.strip() for cell in row.split("|")] for row in rows.strip().splitlines()]
    return pytest.mark.parametrize(
        ("language", "text", "expected"), [(*row[:2], None if row[2] == "-" else row[2]) for row in split]
    )


@cases("""
    en    | 0 | zero
    en-us | 105 | one hundred five
    en-gb | 105 | one hundred and five
    en-in | 150000 | one lakh fifty thousand
    en-in | 150,000 | one hundred and fifty thousand
    en-us | 1,50,000 | one lakh fifty thousand
    en-us | 2500000 | two million five hundred thousand
    en-us | 1,234,567 | one million, two hundred thirty four thousand, five hundred sixty seven
    en    | −3.05 | minus three point zero five
    en    | 2.5 Lakhs | two point five lakh
    mr    | १०० | शंभर
    mr    | १०१ | एकशे एक
    mr    | 1100 | एक हजार एकशे
    mr    | 1000000000 | शंभर कोटी
    mr    | -२.५ | उणे दोन दशांश पाच
    hi    | 150,000 | एक लाख पचास हज़ार
    hi    | 3 करो\u095c | तीन करोड़
    hi    | 2 million | -
    en    | 007 | -
    en    | 1,5 | -
    en    | 1,23,45 | -
    en    | 1.2.3 | -
    en    | -0 | -
    en    | 5² | -
    en    | ٥ | -
    en    | 1e5 | -
    en    | 5 6 | -
    en    | 100000000000000 | -
    en    |  | -
    fr    | 5 | -
    hi-latn | 5 | -
""")
def test_numbers(language, text, expected):
    assert said("number", language, text) == expected


@cases("""
    en    | 0042 | zero zero four two
    en    | 482913 | four eight two, nine one three
    en    | 48 29-13 | four eight, two nine, one three
    en-us | 4155550123 | four one five, five five five, zero one two three
    en-us | (415) 555-0123 | four one five, five five five, zero one two three
    en-in | 9822012345 | nine eight two two zero, one two three four five
    en-in | +919822012345 | plus nine one, nine eight two two zero, one two three four five
    en    | 111122223333 | one one one one, two two two two, three three three three
    mr    | ०७९ | शून्य सात नऊ
    hi    | 506 | पाँच शून्य छह
    en    | 4, 8, 21 | four, eight, two one
    en    | 4. 8... 2 | four, eight, two
    en    | 4,821 | -
    en    | AB12 | -
    en    | 12.5 | -
    en    | -12 | -
    en    | 111111111111111111111111111111111 | -
""")
def test_digits(language, text, expected):
    assert said("digits", language, text) == expected


@cases("""
    en    | $4.50 | four dollars and fifty cents
    en    | $4.5 | four dollars and fifty cents
    en    | $1.01 | one dollar and one cent
    en    | £0.01 | one penny
    en    | 20 EUR | twenty euros
    en    | $0.00 | zero dollars
    en    | -$5 | minus five dollars
    en    | Rs. 500/- | five hundred rupees
    en    | ₹2.5 lakh | two point five lakh rupees
    en-gb | 12.30 | twelve pounds and thirty pence
    en-in | 1 | one rupee
    en    | 500 | -
    en    | $1.500 | -
    en    | $5 euros | -
    en    | ¥500 | -
    mr    | ₹१,२००.५० | एक हजार दोनशे रुपये पन्नास पैसे
    mr    | 1 | एक रुपया
    hi    | ₹0.75 | पचहत्तर पैसे
    en-in | Pay {500.00} rupees. | five hundred
    en-in | Pay Rs. {499.50} now. | four hundred and ninety nine point five zero
    en-in | Pay AED {500} now. | five hundred
    en-in | Pay ¥{500} now. | five hundred
    en-in | Your balance in dollars is {500}. | five hundred
    en-in | It costs {5} lakh. | five
    en-in | Pay {500}. Rupees are accepted. | five hundred rupees
    en    | Pay {₹500} rupees. | -
    en    | There is a {$5} fee. | five dollar
    en    | Your {$5} refund is here. | five dollar
    en    | The {$5} you paid. | five dollars
    en    | Plan A: {$5} | five dollars
    hi    | {₹1} का सिक्का | एक रुपये
    mr    | {500} रुपयांचे बिल | पाचशे
    mr    | {5} लाखांचे कर्ज | पाच
    mr    | {500} चे बिल | पाचशे रुपयां
    mr    | {500} ला मिळेल | -
""")
def test_money(language, text, expected):
    assert said("money", language, text) == expected


@cases("""
    en-us | 03/04/2025 | March fourth twenty twenty five
    en-gb | 03/04/2025 | third of April twenty twenty five
    en    | 03/04/2025 | -
    en-ca | 03/04/2025 | -
    en    | 04/04/2025 | April fourth twenty twenty five
    en    | 25.12.2005 | December twenty fifth twenty oh five
    en-in | 2000-02-29 | twenty ninth of February two thousand
    en-in | 05/03/26 | fifth of March twenty six
    en    | 25/03/26 | -
    en-us | 1st Sept. 1990 | first of September nineteen ninety
    en-gb | May 31, 1900 | May thirty first nineteen hundred
    en    | March 2027 | March twenty twenty seven
    en    | 29 Feb | twenty ninth of February
    mr    | १५/०८/१९९० | पंधरा ऑगस्ट एकोणीसशे नव्वद
    mr    | 05-Mar-2025 | पाच मार्च दोन हजार पंचवीस
    hi    | 26 फ़रवरी 1950 | छब्बीस फ़रवरी उन्नीस सौ पचास
    en-gb | 29/02/2025 | -
    en-gb | 1900-02-29 | -
    en-gb | 31 April | -
    en-gb | 0 May | -
    en-gb | 2025-13-01 | -
    en-gb | 01/01/0001 | -
    en-gb | 2th May | -
    en-gb | 3/4 | -
""")
def test_dates(language, text, expected):
    assert said("date", language, text) == expected


@cases("""
    en | 3 PM | three p.m.
    en | 10:05a.m. | ten oh five a.m.
    en | 17:30:00 | five thirty p.m.
    en | 00:15 | twelve fifteen a.m.
    en | 09:00 | nine o'clock
    en | 9 am - 5:30 pm | nine a.m. to five thirty p.m.
    en | at {9:00} a.m. | nine
    en | at {9} o'clock | nine
    en | at {19:00} in the evening | seven o'clock
    en | at {19:00} p.m. | -
    en | at {19:00} hours | -
    en | 13 pm | -
    en | 24:00 | -
    en | 10:60 | -
    en | 10:30:15 | -
    en | 10-12 | -
    mr | 1:15 | सव्वा वाजता
    mr | 12:45 | पाऊण वाजता
    mr | 13:30 | दुपारी दीड वाजता
    mr | २:३० | अडीच वाजता
    mr | 9:45 pm | रात्री पावणे दहा वाजता
    mr | 10:20 | दहा वाजून वीस मिनिटांनी
    mr | उद्या {10:30} वाजता या | साडे दहा
    mr | उद्या {10:20} वाजता या | दहा वीस
    mr | उद्या {10:30 वाजता} वाजता या | साडे दहा
    mr | {17:15} पर्यंत या | संध्याकाळी सव्वा पाच
    hi | 1:30 | डेढ़ बजे
    hi | 14:30 | दोपहर ढाई बजे
    hi | 12:45 | पौने एक बजे
    hi | 6:10 am | सुबह छह बजकर दस मिनट
    hi | कल शाम {17:00} बजे | पाँच
    hi | अगले दिन {17:00} तक | शाम पाँच बजे
""")
def test_times(language, text, expected):
    assert said("time", language, text) == expected


@cases("""
    en | 22nd | twenty second
    en | 90th | ninetieth
    en | 11st | -
    mr | 2ऱ्या | दुसऱ्या
    mr | १०वी | दहावी
    mr | 1ला | -
    hi | 12वीं | बारहवीं
    hi | 5वां | पाँचवाँ
    hi | 6ठा | छठा
""")
def test_ordinals(language, text, expected):
    assert said("ordinal", language, text) == expected


def test_with_no_language_nothing_is_read():
    assert read("5", Kind.NUMBER, None) is None
    assert vocabulary(None) is None
