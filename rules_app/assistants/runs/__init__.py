"""Runs: tasks of many steps. A model or an outside agent proposes actions, and each goes through the gate."""
