"""Rooms that ask one question about many real contracts, which no reader of one contract can answer."""
