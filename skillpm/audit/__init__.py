"""A tree to findings, capabilities and a verdict. No network, no writes."""
