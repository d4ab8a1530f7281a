"""The gate decides a call, records the decision, and lets its action run once.

    screen → evaluate → plan → commit → holds → execution → reports

`decisions` takes a live call through these stages. The first three are pure: they use no database, and
read live state only through the functions that they are given. `simulation` uses the same three, and
then pretends the rest.
"""
