"""The first stage: reading a file into a document, and checking the shape of its entries and values."""
