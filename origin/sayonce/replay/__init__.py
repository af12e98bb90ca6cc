"""What a traffic log would have saved, and what in it is worth warming. Nothing here makes audio.

log.py          reads the log; turns.py finds what the agent said, and times.py when
simulation.py   runs it through the real planner and policy; report.py shows the savings
suggest.py      picks rows to warm: counting.py counts sentences, mining.py finds templates, names.py keeps
                people's names out, and suggestion_file.py writes the catalogue
"""
