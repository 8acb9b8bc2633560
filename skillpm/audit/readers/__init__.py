"""Readers turn a file into facts. They judge nothing."""
