"""From a document to a catalog, rules and a table whose names and types are checked."""
