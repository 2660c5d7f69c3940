"""Test cases that compare tensors across devices."""
