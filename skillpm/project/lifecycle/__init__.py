"""A skill's life after `add`: what changed upstream, updating, merging, switching off and undoing."""
