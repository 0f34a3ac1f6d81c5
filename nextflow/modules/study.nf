// The processes that take a whole study.

// Checks the clips against each other, and lists the days.
process SCHEDULE {
    tag "${study}"
    label 'whole'

    input:
    tuple val(study), stdin, path('clips?')

    output:
    tuple val(study), path('tasks.json'), emit: tasks
    tuple val(study), path('out'), emit: settled

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage schedule
    """
}

// Merges the days with the logs and tables, and writes the tracks.
process MERGE {
    tag "${study}"
    label 'whole'
    label 'threaded'

    input:
    tuple val(study), stdin, path('files?'), path('settled'), path('days?')

    output:
    tuple val(study), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage merge
    """
}

// Intersects the tracks with the events, through bedtools.
process INTERSECT {
    tag "${study}"
    label 'whole'

    input:
    tuple val(study), stdin, path('merged')

    output:
    tuple val(study), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage intersect
    """
}

// Does one group of the analyses.
process ANALYSE {
    tag "${study} ${id}"
    label 'whole'

    input:
    tuple val(study), val(id), stdin, path('merged')

    output:
    tuple val(study), val(id), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage analyse
    """
}

// Writes the report.
process REPORT {
    tag "${study}"
    label 'whole'

    input:
    tuple val(study), stdin, path('merged'), path('parts?')

    output:
    tuple val(study), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage report
    """
}
