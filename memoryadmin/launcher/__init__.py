"""Everything that happens before Django does: environment, embedded services and processes.

`bootstrap` runs before any package is installed, so it and the modules that it imports
(`errors`, `paths`, `pip_settings`, `uv_binary`) use the standard library alone.
"""
