"""From files as people keep them to one manifest: layouts, decoding, duplicates, splits."""
