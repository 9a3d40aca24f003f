"""The default tagger: label trees propose candidates, and a re-ranker weighs the evidence on each.

`classifier` lists the stages, and names the file of each.
"""
