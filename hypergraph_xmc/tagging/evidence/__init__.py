"""The sources of evidence. Each proposes labels for an example, and describes any candidate."""
