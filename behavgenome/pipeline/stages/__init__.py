"""The stages as tasks for Nextflow: a module for each process, whose `run` takes a job as JSON.

A task works in a folder of its own. It finds its inputs there under numbers, as `files1` or `days1`, and writes
to `out`. Only `plan` and `publish` see the user's folders.
"""
