"""The arithmetic behind the methods: arrays in, and paths of coefficients out.

`table` holds the rows that folds share, and `training` centres and scales one set of them.
`compact` shrinks that to a small matrix, `axes` finds its principal axes, and `products` does
without either. `columns` offers a set to the penalised paths, whose compiled loop is `active_set`,
with `membership`, `loops` and `search_state`.
The other modules each fit a whole grid of models, and report the route they took.
"""
