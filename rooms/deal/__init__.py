"""Deal rooms, in which most findings rest on several documents or on one that is missing.

contracts with their terms -> a deal -> issues and their twins -> papers -> rubric
"""
