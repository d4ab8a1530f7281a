"""From a file to a document whose shape is checked: text, YAML and JSON, cells and values."""
