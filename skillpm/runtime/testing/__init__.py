"""A skill's own test cases: reading, running and reporting them."""
