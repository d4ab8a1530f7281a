"""Drafting rules with a model. It only proposes: code checks each proposal, and a person accepts it."""
