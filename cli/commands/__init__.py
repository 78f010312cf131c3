"""The commands. They open journals and start runs, and hand values to the renderers.

Each imports what it needs when it runs, which keeps `--help` and queries quick.
"""
