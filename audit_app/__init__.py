"""The record: append-only events, their search index and the pages that read them."""
