"""The audit's search for copies, on synthetic embeddings: its time and peak memory by size.

    python benchmarks/audit.py

One row in 20 is a copy of another, and one in 20 is the same empty trap, which alone makes
7 million pairs of 75,000 rows.
"""

import time
import tracemalloc

import numpy as np
import pandas as pd

from hexalens.data.conflicts import outvoted
from hexalens.data.duplicates import near_duplicates
from hexalens.evaluate.findings import copy_findings

for size in (18_750, 37_500, 75_000):
    random = np.random.default_rng(0)
    embeddings = random.standard_normal((size, 384), np.float32)
    embeddings[1::20] = embeddings[::20] + 0.1 * embeddings[1::20]
    embeddings[2::20] = embeddings[2] + 0.1 * embeddings[2::20]
    labels, sides = random.integers(102, size=size), random.choice(["train", "test"], size)
    rows = pd.DataFrame({"modality": "photo", "label": labels.astype(str), "split": sides})

    tracemalloc.start()
    started = time.perf_counter()
    pairs, cosines = near_duplicates(embeddings, 0.92)
    outvoted(rows, pairs)
    copy_findings(rows, pd.DataFrame(pairs, columns=["one", "other"]).assign(cosine=cosines))
    seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{size} rows: {len(pairs)} pairs kept, {seconds:.0f} s, {peak / 1e6:.0f} MB")
