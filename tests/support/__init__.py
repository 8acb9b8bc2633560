"""Builders for the repositories, servers and homes that tests run against."""
