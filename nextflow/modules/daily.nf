// The processes of which a study has many. A job comes on standard input and files are staged under numbers, so no
// name of the user's enters a script.

// Sums the detections of one recording and day, or of a batch of sessions, by animal, bin and location.
process CLIPS {
    tag "${study} ${id}"
    label 'small'

    input:
    tuple val(study), val(id), stdin, path('files?')

    output:
    tuple val(study), val(id), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage clips
    """
}

// Makes a day's samples from the sums of the clips that touch it, or those of a batch of sessions.
process DAY {
    tag "${study} ${id}"
    label 'small'

    input:
    tuple val(study), val(id), stdin, path('clips?')

    output:
    tuple val(study), val(id), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage day
    """
}
