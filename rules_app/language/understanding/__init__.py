"""Finding the intent and the values in a customer's message, with a model or without one."""
