"""The parts of a sentence encoder: its files, and the networks that run them."""
