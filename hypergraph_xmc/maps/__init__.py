"""Layouts of points in the disk: a map that keeps neighbours, or a tree without crossings."""
