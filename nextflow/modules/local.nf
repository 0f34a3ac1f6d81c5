// The two processes that see the user's folders. They run beside Nextflow itself, and on every run.

// Checks every study, and lists its tasks.
process PLAN {
    label 'local'
    publishDir "${params.outdir}/pipeline_info", mode: 'copy', overwrite: true, pattern: 'versions.json'

    input:
    stdin

    output:
    path 'tasks.json', emit: tasks
    path 'versions.json', optional: true

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage plan
    """
}

// Puts the results in the output folder, and gives the account of the run. Only a copy with no private path is kept there.
process PUBLISH {
    tag "${study}"
    label 'local'
    publishDir "${params.outdir}/pipeline_info", mode: 'copy', overwrite: true, saveAs: { name -> ['sendable.txt': "${study}.txt", 'failed.tsv': "${study}.failed.tsv"][name] }

    input:
    tuple val(study), stdin, path('merged'), path('parts?'), path('tracked?')

    output:
    tuple val(study), path('account.txt'), path('failed.tsv'), path('sendable.txt')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage publish > account.txt
    """
}
