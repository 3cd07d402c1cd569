"""Filled forms with their answers, for measuring how well a template is read."""
