"""Tasks, their documents, and the builders of rooms."""

from rootstill.rooms.cuad import build_cuad_rooms
from rootstill.rooms.generator import generate_rooms
from rootstill.rooms.room import Room, load_rooms

__all__ = ["Room", "build_cuad_rooms", "generate_rooms", "load_rooms"]
