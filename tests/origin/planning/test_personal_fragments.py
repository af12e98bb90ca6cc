import pytest

from tests.support.planning import cuts, planner, request


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Your PIN is 482 for 5 minutes.", "Your PIN is | !{482} | for | !{5} | minutes."),
        ("Hello Asha, press 1 or 2 now.", "!Hello Asha, press | {1} | or | {2} | now."),
        ("आपकी जन्मतिथि 3 मई है।", "आपकी जन्मतिथि | !{3} | !मई है।"),
        ("डिलीवरी 23, नेहरू मार्ग पर होगी।", "!डिलीवरी | !{23} | !नेहरू मार्ग पर होगी।"),
        ("Aapka bill ₹5 hazaar hai.", "Aapka bill | !{₹5 hazaar} | hai."),
    ],
)
def test_a_reason_passes_to_the_fragments_that_hold_it_and_moves_no_cut(text, expected):
    assert cuts(planner(splice_numbers=True), text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ज़ुबैर की बात हो गई है, हमने पार्सल प्रभाकर को सौंप दिया, अब कुछ और करना बाकी नहीं है।", "name"),
        ("For the next time you log in, your password is tiger lily, so please keep it safe.", "secret"),
    ],
)
def test_the_clause_that_holds_it_has_the_reason(text, expected):
    parts = planner(reuse="clause").plan(request(text))
    assert len(parts) == 3
    assert parts[1].personal == expected
