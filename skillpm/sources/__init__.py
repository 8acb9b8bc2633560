"""Source text to a pinned tree, through git, a folder or HTTP; and the cache."""
