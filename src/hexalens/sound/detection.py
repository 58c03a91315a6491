from dataclasses import dataclass


@dataclass
class Detection:
    pass


def detect(*a):
    raise NotImplementedError
