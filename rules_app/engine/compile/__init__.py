"""The second stage: checking a document's names and types, and building its catalog, rules and table."""
