"""What waits for a person: unknown outcomes, and conversations that were handed off."""
