"""From a text to the clips that it is made of. Nothing here does I/O.

planner           `Planner.plan` splits a text into sentences, cuts each, and keys every `Cut` as a `Part`
parts             `Part`, and the `Example` that warms a template
tags              what tags mean for clips: where a text is cut, where it pauses, and what may share a call
templates         a catalogue's sentences with slots, and the cuts of a sentence that fits one
patterns          the search for the template that a plain sentence fits
numbers           the slots of a sentence with no template: each number, with its currency and unit
cuts              a sentence as words, and from its slots to its `Cut`s
readings/         a value to the words that say it
composing         which cuts are composed from words: typed slots, and the numbers of `compose_numbers`
values            such a cut's `Composition`, and a slot's type
word_sets         the words that values need, and the carrier phrases that they are cut from
personal          cuts that are personal only because of the text around them
earlier_releases  where a published row was cut by an earlier release's rules
phrases/          a sentence that is not cached, as learnt phrases and the gaps between them
reuse_choices     the reuse settings that replay and the console compare
"""
