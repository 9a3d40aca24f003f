"""`python -m hypergraph_xmc` is the `hxmc` command."""

import sys

from hypergraph_xmc.cli.main import main

sys.exit(main())
