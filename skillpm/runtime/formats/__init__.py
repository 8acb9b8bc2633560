"""The pipeline and function formats, read into values. Nothing here runs a skill."""
