"""All of Prefect: the tasks that a study's flows/ composes, and the servers that run them.

Prefect reads its settings on import, so `servers` and `commands` prepare them without it.
"""
