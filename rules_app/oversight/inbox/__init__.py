"""What waits for staff: approvals, unknown outcomes and hand-offs.

Also the requests that staff send by form.
"""
