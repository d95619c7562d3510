"""Shared splits, intervals and the rules that turn them into verdicts."""
