"""The ways in which a table could be reshaped before its columns are matched."""

from ratchet.adapters.matcher.shapes.candidates import candidate_shapes
from ratchet.adapters.matcher.shapes.shape import Shape

__all__ = ["Shape", "candidate_shapes"]
