"""From features to a calibrated answer: the SVM, its probabilities, and unknowns."""
