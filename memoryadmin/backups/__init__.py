"""`backup` and `restore`: a whole installation in one file.

A backup holds rows and no SQL. The migrations make the tables, so it fits every supported
PostgreSQL, with or without pgvector, and a restore is one transaction from start to end.
"""
