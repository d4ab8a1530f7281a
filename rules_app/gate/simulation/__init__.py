"""Deciding as the gate would, without storing or running anything."""
