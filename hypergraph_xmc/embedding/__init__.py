"""The losses, the engines that minimise them, and the estimators that embed a graph."""
