def synonyms_of(word: str) -> list[str]:
    return []
