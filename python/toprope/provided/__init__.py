"""Packages that _toprope_finder offers under their own top-level names, where no other is installed."""
