"""Modules and functions for particular models."""
