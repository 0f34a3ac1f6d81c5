"""The stages as the tasks of the Nextflow pipeline. Each runs in a folder of its own, with only what it declares."""
