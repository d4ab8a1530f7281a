"""Writing events to the record, masking them on the way in, and erasing their content."""
