"""The adviser recommends verdicts, learns from corrections and proposes rules. It never decides a request."""
