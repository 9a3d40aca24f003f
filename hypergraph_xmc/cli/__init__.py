"""The `hxmc` command: arguments in, tables and files out.

Commands import the library inside their bodies, so that `--help` answers at once.
"""
