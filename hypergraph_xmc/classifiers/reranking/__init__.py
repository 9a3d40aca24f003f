"""Re-ranking a forest's candidates. Several witnesses each suggest labels and give clues on all."""
