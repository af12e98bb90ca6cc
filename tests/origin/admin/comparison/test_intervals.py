import numpy as np
import pytest

from sayonce.admin.comparison.intervals import average, difference


def once_each(values):
    return [(value, 1) for value in values]


def test_an_interval_holds_the_truth_about_19_times_in_20_even_with_ten_texts():
    samples = np.random.default_rng(1).normal(3, 0.3, (300, 10))
    estimates = [average(once_each(sample)) for sample in samples]
    assert 0.92 <= np.mean([each.low <= 3 <= each.high for each in estimates]) <= 0.98
    assert average(once_each(samples[0])) == estimates[0]


def test_pairing_finds_a_small_change_among_texts_that_vary_much_more():
    chance = np.random.default_rng(0)
    first, jitter = chance.normal(3, 0.5, 20), chance.normal(0, 0.02, 20)
    better = difference(once_each(first + 0.05 + jitter), once_each(first))
    assert better.told_apart
    assert 0.03 < better.low < 0.05 < better.high < 0.07
    assert not difference(once_each(first + jitter), once_each(first)).told_apart


def test_a_rate_is_over_all_words_and_skips_what_was_not_measured():
    rate = average([(1, 2), (0, 8), (0, 0)])
    assert (rate.value, rate.texts, rate.low) == (0.1, 2, None)
    assert average([(0, 0)]) is difference([(1, 1), (0, 0)], [(0, 0), (1, 1)]) is None


def test_no_errors_is_not_certainty():
    assert average([(0, 10)] * 10).high == pytest.approx(0.03)


@pytest.mark.parametrize(("changed", "texts", "told_apart"), [(9, 9, False), (5, 10, False), (10, 10, True)])
def test_too_few_texts_tell_nothing_apart(changed, texts, told_apart):
    ours = once_each([1] * changed + [0] * (texts - changed))
    assert difference(ours, once_each([0] * texts)).told_apart is told_apart
