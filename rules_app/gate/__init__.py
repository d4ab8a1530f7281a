"""The gate: deciding a live call, holding it, granting it once, and recording each step."""
