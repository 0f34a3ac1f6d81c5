"""The commands that join the other parts: run, convert, init, intersect, validate, pergola, and Nextflow's tasks."""
