"""Allows `python -m evalledger.cli`."""

from .app import main

main(prog_name="evalledger")
