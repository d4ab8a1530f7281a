"""The page of an agent's figures, which needs its live rules as well as its record."""
