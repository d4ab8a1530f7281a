"""Deciding recorded requests again: one at a time, as a scenario, or all of them as a backtest."""
