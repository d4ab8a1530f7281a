"""The real servers under load and faults, and then checked. `docs/faults.md` has the method."""
