"""Runs both versions on numbers. This alone can refute a change."""
