"""Photo and sound together (Liu et al.): the floor, the dual-branch net and the EAM."""
