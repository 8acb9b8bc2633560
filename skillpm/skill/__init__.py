"""What a skill is: tree, digest, discovery, and the parsing of each format."""
