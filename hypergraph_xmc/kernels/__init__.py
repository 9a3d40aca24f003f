"""The building blocks of compiled code: its decorators, vector lanes, tiles and heaps."""
