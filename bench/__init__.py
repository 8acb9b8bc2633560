"""Measurements of skillpm, alone and beside other tools."""
