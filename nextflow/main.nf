#!/usr/bin/env nextflow
// From video, tracker files or tables to tracks, statistics and a report. See docs/nextflow.md.
//
// PLAN and SCHEDULE list the tasks. Each has an id, a job, the user's files that it reads, and the ids of the tasks
// that it needs. This file only hands those on.

include { PLAN ; PUBLISH } from './modules/local'
include { PREPARE ; TRACK } from './modules/video'
include { CLIPS ; DAY } from './modules/daily'
include { SCHEDULE ; MERGE ; INTERSECT ; ANALYSE ; REPORT } from './modules/study'

def readJson(path) {
    return new groovy.json.JsonSlurperClassic().parseText(path.text)
}

def inputs(task) {
    return task.files.collect { name -> file(name, glob: false) }
}

// The detections that a video had before it, the model or a setting changed.
def stored(task) {
    return task.stored.collect { name -> file(name, glob: false) }
}

// From [study, id, result] for each task to [study, its results by id], for each study whose tasks were all done.
def byId(results, tasks) {
    return tasks
        .join(results.map { study, id, result -> [study, [id, result]] }.groupTuple(), remainder: true)
        .filter { _study, due, done -> due.size() == (done ?: []).size() }
        .map { study, _due, done -> [study, (done ?: []).collectEntries()] }
}

def warnOfFailures(study, table) {
    def count = table.readLines().size() - 1
    if (count) {
        log.warn("${study}: ${count} of its clips failed, so their time is not recorded. See ${params.outdir}/pipeline_info/${study}.failed.tsv")
    }
}

def usage() {
    def schema = new groovy.json.JsonSlurper().parse(projectDir.resolve('nextflow_schema.json')) // it keeps the order
    def lines = schema.properties.collect { name, about ->
        "  --${name.padRight(12)}${about.description}" + (about.default ? " [${about.default}]" : '')
    }
    return [schema.description, '', 'nextflow run main.nf --study study.toml --outdir results', '', lines, '',
        'Profiles: test, slurm, docker, apptainer, conda, gpu. With -resume, only what changed is done again.'].flatten().join('\n')
}

workflow STUDIES {
    main:
    PLAN(groovy.json.JsonOutput.toJson([params: params, launch: "${launchDir}", work: "${workDir}"]))
    studies = PLAN.out.tasks
        .map { path -> readJson(path) }
        .flatMap { listed -> listed.error ? error(listed.error) : listed.studies.collect { plan -> [plan.id, plan] } }

    videos = studies
        .flatMap { study, plan -> plan.videos.collect { task -> [study, task.id, task] } }
        .branch { _study, _id, task ->
            raw: task.prepare
            ready: true
        }
    PREPARE(videos.raw.map { study, id, task -> [study, id, task.prepare, inputs(task)] })

    TRACK(videos.raw.join(PREPARE.out, by: [0, 1])
        .mix(videos.ready.map { study, id, task -> [study, id, task, inputs(task)] })
        .map { study, id, task, files -> [study, id, task.job, (files instanceof List ? files : [files]) + stored(task), file(task.model, glob: false)] })
    tracked = byId(TRACK.out, studies.map { study, plan -> [study, plan.videos] })

    CLIPS(studies.join(tracked).flatMap { study, plan, done ->
        plan.clips.collect { task ->
            [study, task.id, task.job, inputs(task) + task.needs.collect { id, name -> done[id].resolve(name) }]
        }
    })
    clips = byId(CLIPS.out, studies.map { study, plan -> [study, plan.clips] })

    SCHEDULE(studies.join(clips).map { study, plan, done ->
        [study, plan.schedule.job, plan.schedule.needs.collect { id -> done[id].resolve('result.json') }]
    })
    days = SCHEDULE.out.tasks
        .map { study, path -> [study, readJson(path)] }
        .map { study, listed -> listed.error ? error("${study}: ${listed.error}") : [study, listed.days] }

    DAY(days.join(clips).flatMap { study, tasks, done ->
        tasks.collect { task -> [study, task.id, task.job, task.needs.collect { id -> done[id] }] }
    })

    MERGE(studies.join(SCHEDULE.out.settled).join(days).join(byId(DAY.out, days))
        .map { study, plan, settled, tasks, done ->
            [study, plan.merge.job, inputs(plan.merge), settled, tasks.collect { task -> done[task.id] }]
        })
    merged = studies.join(MERGE.out)

    INTERSECT(merged.map { study, plan, folder -> [study, plan.intersect.job, folder] })
    ANALYSE(merged.flatMap { study, plan, folder -> plan.analyses.collect { task -> [study, task.id, task.job, folder] } })
    analysed = merged.join(byId(ANALYSE.out, studies.map { study, plan -> [study, plan.analyses] }))
        .map { study, plan, folder, done -> [study, plan, folder, plan.analyses.collect { task -> done[task.id] }] }

    REPORT(analysed.map { study, plan, folder, parts -> [study, plan.report.job, folder, parts] })

    PUBLISH(analysed.join(REPORT.out).join(INTERSECT.out).join(tracked)
        .map { study, plan, folder, parts, report, intersections, done ->
            [study, plan.publish.job, folder, parts + [report, intersections], plan.videos.collect { task -> done[task.id] }]
        })
    PUBLISH.out.view { study, account, _failed, _sendable -> "\n${study}: ${account.text}" }
    PUBLISH.out.toList().subscribe { all -> all.each { study, _account, failed, _sendable -> warnOfFailures(study, failed) } }
}

workflow {
    if (params.help.toString().toBoolean()) {
        println(usage())
    }
    else {
        STUDIES()
    }
}
