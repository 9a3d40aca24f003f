"""`python -m hypergraph_xmc` is the `hxmc` command."""

import sys

from hypergraph_xmc.cli.main import program

sys.exit(program())
