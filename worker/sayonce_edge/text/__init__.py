"""Text: how it is repaired, how it sounds, where it may be cut, and whether it is personal. No I/O.

A text is checked by `screen`, has its markdown hidden by `markdown`, and is cut by `split` (which asks
`words`, `boundaries` and `abbreviations`). `repair` makes what the engine gets, and `spoken` what is keyed.
Those rules, `reply_language` and `durations` are frozen by the key version: a change loses stored audio.
`personal/`, `ipa` and `align` are not frozen.
"""
