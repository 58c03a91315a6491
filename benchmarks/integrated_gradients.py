"""Integrated Gradients beside Captum's, at equal completeness error.

    python benchmarks/integrated_gradients.py

Both explain the same classifier, fitted on the sample's songs. Each gets the fewest steps that
bring every window's attributions within 0.1% of the rise in its logit, and Captum gets the best
of several batch sizes. The last number printed is the ratio of their times.
"""

import timeit
from functools import partial

import numpy as np
import torch
from captum.attr import IntegratedGradients

from hexalens.data.recordings import Recording
from hexalens.data.songs import synthesize
from hexalens.sound.front_end import choose_front_end
from hexalens.sound.integrated_gradients import integrated_gradients
from hexalens.sound.training import fit_sound
from hexalens.sound.windows import excerpt, spectrograms, unpack

TOLERANCE = 1e-3
STEPS = (4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 128, 192, 256)


def classifier_and_inputs():
    rng = np.random.default_rng(0)
    labels = np.arange(96) % 6
    songs = [synthesize(species, rng) for species in labels]
    recordings = [Recording(song.samples, song.rate) for song in songs]
    front_end = choose_front_end(recordings)
    windows = [excerpt(front_end, [recording]).windows for recording in recordings]
    ids = [str(number) for number in range(84)]
    classifier = fit_sound(front_end, windows[:84], labels[:84], np.array(ids), ids).classifier
    unseen = spectrograms(unpack(np.stack([recording[0] for recording in windows[84:]])))
    return classifier, unseen, torch.from_numpy(labels[84:])


def fewest_steps(attribute, rise):
    for steps in STEPS:
        error = float(((attribute(steps).sum(dim=(1, 2)) - rise) / rise).abs().max())
        if error <= TOLERANCE:
            return steps, error
    raise SystemExit(f"the error is still {error:.2%} at {steps} steps")


def seconds(run):
    return min(timeit.repeat(run, number=1, repeat=5))


def main():
    classifier, inputs, outputs = classifier_and_inputs()
    rise = (classifier(inputs) - classifier(torch.zeros_like(inputs)))[range(len(inputs)), outputs]
    ours = partial(integrated_gradients, classifier, inputs, outputs)

    def captum(steps, batch=48):
        return IntegratedGradients(classifier).attribute(
            inputs, target=outputs, n_steps=steps, internal_batch_size=batch
        )

    our_steps, our_error = fewest_steps(ours, rise)
    their_steps, their_error = fewest_steps(captum, rise)
    our_time = seconds(partial(ours, our_steps))
    their_time = min(seconds(partial(captum, their_steps, batch)) for batch in (12, 48, 192))
    reference = captum(their_steps)

    print(f"{len(inputs)} windows of {tuple(inputs.shape[1:])}, {torch.get_num_threads()} threads")
    for name, steps, error, time in (
        ("Captum", their_steps, their_error, their_time),
        ("Hexalens", our_steps, our_error, our_time),
    ):
        each = 1000 * time / len(inputs)
        print(f"{name:9} {steps:3} steps, completeness error {error:.3%}, {each:.2f} ms a window")
    print(
        f"The attributions differ by {(ours(our_steps) - reference).norm() / reference.norm():.3%}"
    )
    print(f"Times faster than Captum: {their_time / our_time:.1f}")


if __name__ == "__main__":
    main()
