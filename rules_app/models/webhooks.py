"""Where notices are sent."""
