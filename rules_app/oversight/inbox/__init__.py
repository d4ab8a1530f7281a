"""What waits for staff (approvals, unknown outcomes and hand-offs), and requests that they send by form."""
