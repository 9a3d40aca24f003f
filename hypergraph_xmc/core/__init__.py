"""The types that carry data between the other folders, and the format of model files."""
