"""Jobs that span several families of models."""
