// The study's tracks as igv.js tracks, with their names beside them and unobserved time shaded.

import {byId, element, keyEntry} from "./dom.js"
import {colourOf, gaps, records} from "./records.js"

const NAMED = ["events", "phases"]  // the others have too many records to name, and rely on the legend
// igv.js's own labels, menus and scroll bars, which count in bases or which the page replaces.
const HIDDEN = `.igv-axis-column, .igv-scrollbar-column, .igv-track-drag-column, .igv-gear-menu-column { display: none !important }
  .igv-viewport { cursor: pointer; box-shadow: 0 1px #e3e6ea } .igv-container { padding-top: 0; margin: 0 }`

export const ownerOf = track => track.group ? `Mean of ${track.group}` : track.animals.join(" + ")

export function chosenTracks(study, names) {
  const wanted = track => track.group ? names.includes(ownerOf(track)) : track.animals.every(a => names.includes(a))
  const ownEvents = track => track.kind === "events" && track.animals.length
  const useful = track => !track.empty || (track.animals.length && track.kind !== "events")
  const found = study.tracks.filter(track => wanted(track) && useful(track))
  return found.filter(track => track.kind !== "events" || track.animals.length || !found.some(ownEvents))
}

function configuration(study, about, order) {
  const common = {about, order, searchable: false, visibilityWindow: -1}
  if (about.bigwig && !about.empty) {
    const [min, max] = about.range, color = `rgb(${about.colour})`
    return {...common, type: "wig", format: "bigwig", url: `out/${about.bigwig}`, height: 40, min, max, color, altColor: color}
  }
  const named = NAMED.includes(about.kind)
  const readFeatures = async chrom => (about.empty ? [] : await records(about.path, chrom))
    .map(record => {
      const label = about.labels[record.key]
      return {...record, color: colourOf(study, about.kind, label, record.rgb), ...(named && {name: label})}
    })
  const height = about.bigwig ? 40 : named ? 32 : about.kind in {location: 1, behaviour: 1} ? 24 : 16
  const look = {height, minHeight: height, margin: 2, featureHeight: named ? 12 : height - 4, displayMode: "COLLAPSED"}
  return {...common, ...look, type: "annotation", reader: {readFeatures}}
}

function hatching(context) {
  const tile = element("canvas", {width: 6, height: 6}), pen = tile.getContext("2d")
  pen.fillStyle = "#e6e8eb"
  pen.fillRect(0, 0, 6, 6)
  pen.fillStyle = "#b4bac3"
  for (let n = 0; n < 6; n++) pen.fillRect(5 - n, n, 1, 1)
  return context.createPattern(tile, "repeat")
}

// Shading is multiplied into what igv.js drew, so it hides nothing.
function shade({context, bpStart, bpPerPixel, pixelWidth}, height, stretches, style) {
  context.save()
  Object.assign(context, {globalCompositeOperation: "multiply", fillStyle: style})
  context.beginPath()
  for (const [start, end] of stretches) {
    const left = Math.max(0, (start - bpStart) / bpPerPixel), right = Math.min(pixelWidth, (end - bpStart) / bpPerPixel)
    if (right > left) context.rect(left, 0, right - left, height)
  }
  context.fill()
  context.restore()
}

function addBackdrop(track, days) {
  const {watched = [], seen = []} = track.config.about, loaded = new Map()
  const [getFeatures, draw] = [track.getFeatures.bind(track), track.draw.bind(track)]
  track.getFeatures = async (chrom, ...rest) => {
    const backdrop = Promise.all([gaps(seen, days.get(chrom)), gaps(watched, days.get(chrom))])
    const features = await getFeatures(chrom, ...rest)
    loaded.set(chrom, await backdrop)
    if (loaded.size > 16) loaded.delete(loaded.keys().next().value)
    return features
  }
  track.draw = options => {
    draw(options)
    const [unseen = [], unwatched = []] = loaded.get(options.referenceFrame.chr) ?? []
    shade(options, track.height, unseen, "#e9ecf0")
    shade(options, track.height, unwatched, hatching(options.context))
  }
}

export async function createBrowser(locus) {
  const browser = await igv.createBrowser(byId("igv"), {
    reference: {id: "days", format: "chromsizes", url: "out/genome/chrom.sizes"},
    ...Object.fromEntries(["loadDefaultGenomes", "search", "showSequence", "showRuler", "showIdeogram", "showNavigation",
      "showAxis", "showTrackLabels", "showTrackDragHandles", "showGearColumn"].map(name => [name, false])),
    locus, minimumBases: 500, flanking: 0, doubleClickDelay: 250,
  })
  byId("igv").shadowRoot.append(element("style", {}, HIDDEN))
  browser.calculateViewportWidth = columns => Math.max(20, Math.floor((byId("igv").clientWidth - 7) / columns) - 5)
  // Or it takes our first track for its ruler, and resizes it.
  Object.defineProperty(browser, "rulerTrackView", {value: {track: {height: 0}, setTrackHeight() {}}})
  return browser
}

// As wide as the names need, within reason.
function fitGutter(chosen) {
  const pen = Object.assign(element("canvas").getContext("2d"), {font: `bold ${getComputedStyle(byId("gutter")).font}`})
  const widths = chosen.map(about => pen.measureText(`${ownerOf(about)} ${about.kind}`).width + 30)
  byId("gutter").style.width = `${Math.ceil(Math.min(360, Math.max(210, ...widths)))}px`
}

// `clicked` gets a track's description, its igv.js track, and where the click was.
export async function showTracks(browser, study, chosen, days, clicked) {
  browser.removeAllTracks()
  fitGutter(chosen)
  const ruler = {type: "clock", height: 36, minHeight: 36, order: -1, about: {animals: [], kind: ""}}
  for (const config of [ruler, ...chosen.map((about, index) => configuration(study, about, index + 1))]) {
    const track = await browser.createTrack(config)
    addBackdrop(track, days)
    track.popupData = click => { clicked(config.about, track, click); return [] }
    await browser.addTrack(config, track)
  }
}

export function drawGutter(browser) {
  const top = byId("gutter").getBoundingClientRect().top
  let previous
  byId("gutter").replaceChildren(...browser.trackViews.slice(1).map(({track, viewports}) => {
    const about = track.config.about, owner = ownerOf(about), first = owner !== previous
    const box = viewports[0].$viewport.get(0).getBoundingClientRect()
    const scale = about.range ? [element("small", {}, `${about.range.join(" to ")} ${about.unit ?? ""}`)] : []
    const row = element("div", {className: first ? "first" : "", title: `${owner} ${about.kind}`},
      element("b", {}, first ? owner : ""), element("span", {}, about.kind, ...scale))
    Object.assign(row.style, {top: `${box.top - top - 3}px`, height: `${box.height + 5}px`})
    previous = owner
    return row
  }))
}

export function drawLegend(study, chosen) {
  const labelled = chosen.filter(track => ["location", "behaviour"].includes(track.kind) && !track.bigwig)
  const kinds = new Map(labelled.flatMap(track => Object.values(track.labels).map(label => [label, track.kind])))
  byId("legend").replaceChildren(
    keyEntry(chosen.some(track => track.seen) ? "not recorded" : "not observed", "unwatched"),
    ...(chosen.some(track => track.seen) ? [keyEntry("out of view", "unseen")] : []),
    ...[...kinds.keys()].sort().map(label => keyEntry(label, "", colourOf(study, kinds.get(label), label))))
}
