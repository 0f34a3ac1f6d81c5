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

// Puts the results in the output folder, and gives the account of the run.
process PUBLISH {
    tag "${study}"
    label 'local'
    publishDir "${params.outdir}/pipeline_info", mode: 'copy', overwrite: true, saveAs: { name -> name == 'account.txt' ? "${study}.txt" : "${study}.${name}" }

    input:
    tuple val(study), stdin, path('merged'), path('parts?'), path('tracked?')

    output:
    tuple val(study), path('account.txt'), path('failed.tsv')

    script:
    """
    POLARS_MAX_THREADS=${task.cpus} behavgenome stage publish > account.txt
    """
}
