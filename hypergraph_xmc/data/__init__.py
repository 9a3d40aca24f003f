"""The shared types, which carry data between the other folders."""
