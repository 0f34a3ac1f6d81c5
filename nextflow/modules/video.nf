// The processes for each video.

// Times a raw stream, or cuts a video into its cameras.
process PREPARE {
    tag "${study} ${id}"
    label 'small'
    label 'threaded'

    input:
    tuple val(study), val(id), stdin, path('files?')

    output:
    tuple val(study), val(id), path('out/*.mp4')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage prepare
    """
}

// Finds and follows the animals.
process TRACK {
    tag "${study} ${id}"
    label 'network'

    input:
    tuple val(study), val(id), stdin, path('files?'), path('model.pt')

    output:
    tuple val(study), val(id), path('out')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage track
    """
}
