"""A request's life at the origin. Start with `builder`.

`job` is a request with its text cut into clips. `playlist` goes through them in order, taking each from
`clip_source`, and `grouping` says which missing ones share a call. A `cursor` reads one cached clip or one
call, and `render` joins and encodes what the cursors give.
"""
