"""A host's models: the catalogue, their servers, downloads and swaps."""
