"""The soak test: real servers run under load and faults, and are then checked. See `docs/faults.md`."""
