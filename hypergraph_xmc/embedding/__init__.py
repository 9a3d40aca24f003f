"""The estimators that embed a graph, and the engines that train them."""
