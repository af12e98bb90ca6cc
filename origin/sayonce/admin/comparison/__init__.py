"""`sayonce compare`: the same texts in several voices or settings, each of which is an arm.

arms.py, texts.py   what to compare, and on what
speaking.py         plans, speaks and joins as a call would, with a store of its own
side_by_side.py     one text under each reuse setting, as files to hear. It needs no extra.
measures.py         predicted MOS, read-back errors and pitch steps of one reply
trial.py            speaks and measures every text in every arm
report.py           the figures as a table or JSON, with intervals.py
blind_page.py       the listening test
"""
