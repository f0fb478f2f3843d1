"""Seeded synthetic rooms, with planted findings and the rubric that lists them."""
