"""What a recording's map costs: the decoder, our Integrated Gradients, and Captum's.

    python benchmarks/sound_maps.py MODEL_FOLDER RECORDINGS [--most 30]

Each is timed from the classifier's answer on, since all three need that. Captum runs at the 16
steps that `integrated_gradients.py` finds enough for it.
"""

import argparse
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from captum.attr import IntegratedGradients

import hexalens
from hexalens.data.media import media_files, modality_of
from hexalens.model.query import Query


def main():
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("model", type=Path)
    options.add_argument("recordings", type=Path)
    options.add_argument("--most", type=int, default=30)
    chosen = options.parse_args()
    sound = hexalens.load(chosen.model, device="cpu").sound
    captum = IntegratedGradients(sound.classifier)

    paths = [path for path in media_files(chosen.recordings) if modality_of(path) == "sound"]
    times = []
    for path in paths[:: max(len(paths) // chosen.most, 1)][: chosen.most]:
        source = sound.listen(Query(sound=path))
        heard = sound.judge(source)
        output = int(heard.logits.argmax())
        ours = partial(sound.evidence, source, heard, int(sound.classifier.classes[output]))
        ways = (
            partial(ours, exact=False),
            partial(ours, exact=True),
            partial(
                captum.attribute,
                heard.spectrograms,
                target=output,
                n_steps=16,
                internal_batch_size=16,
            ),
        )
        times.append([1000 * min(timeit.repeat(way, number=1, repeat=3)) for way in ways])

    decoder, exact, reference = np.mean(times, axis=0)
    print(f"ms a recording, mean of {len(times)}")
    print(f"Decoder {decoder:.2f}, our Integrated Gradients {exact:.2f}, Captum's {reference:.2f}")
    print(f"The decoder is {reference / decoder:.1f} times faster than Captum.")
    print(f"Times faster than our own exact map: {exact / decoder:.1f}")


if __name__ == "__main__":
    main()
