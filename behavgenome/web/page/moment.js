// What was happening at one moment, and the video of it.

import {clockText, lengthText} from "./clock.js"
import {byId, element, getJSON} from "./dom.js"
import {gaps, records} from "./records.js"
import {ownerOf} from "./tracks.js"

const holds = at => ([start, end]) => start <= at && at < end

function recordText(about, day, record) {
  const to = record.recipient && record.recipient !== "." ? ` → ${decodeURIComponent(record.recipient)}` : ""
  const value = record.amount && record.amount !== "." ? `, ${record.amount}` : ""
  const length = record.end - record.start, precision = record.start % 1000 || (length > 1 && length % 1000) ? 1 : 1000
  const until = length > 1 ? ` to ${clockText(day, record.end, precision)} (${lengthText(length)})` : ""
  return `${about.labels[record.key] ?? record.key}${to}${value}: ${clockText(day, record.start, precision)}${until}`
}

// `slack` lets a click find a record that is narrower than a pixel.
async function describe(about, track, day, at, slack) {
  const near = features => {
    const exact = features.filter(({start, end}) => holds(at)([start, end]))
    return exact.length ? exact : features.filter(({start, end}) => start - slack <= at && at < end + slack)
  }
  const found = about.empty ? [] : about.bigwig
    ? near(await track.getFeatures(day.chrom, Math.max(0, at - slack), at + slack + 1, 1)).slice(0, 1)
      .map(({value}) => `${+value.toPrecision(4)} ${about.unit ?? ""}`)
    : near(await records(about.path, day.chrom)).slice(0, 5).map(record => recordText(about, day, record))
  if (found.length || !about.watched) return found
  if ((await gaps(about.watched, day)).some(holds(at))) return [about.seen ? "not recorded" : "not observed"]
  if ((await gaps(about.seen ?? [], day)).some(holds(at))) return ["out of view"]
  return [about.bigwig ? "no value" : "no"]
}

function play(clip, button) {
  const video = byId("video"), address = new URL(`video/${clip.video}`, location).href
  for (const other of byId("moment-clips").querySelectorAll("button")) other.ariaPressed = other === button
  video.hidden = false
  video.onerror = () => {
    video.hidden = true
    byId("video-note").textContent = "This video has moved, or is in a format that browsers cannot play. Use MP4 with H.264."
  }
  if (video.src !== address || video.error) video.src = address
  video.currentTime = clip.clip_s
  video.play().catch(() => {})  // a newer click, or the error above, has taken over
}

function showClips(clips) {
  const rows = clips.map(clip => {
    const seconds = Math.floor(clip.clip_s), status = clip.status === "recorded" ? "" : ` (${clip.status})`
    const text = `${clip.clip} at ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}${status}`
    const button = element("button", {onclick: () => play(clip, button)}, text)
    return clip.video === null ? element("p", {className: "hint"}, text) : element("p", {}, button)
  })
  byId("moment-clips").replaceChildren(...rows)
  const unplayable = clips.length && clips.every(clip => clip.video === null)
  byId("video-note").textContent = unplayable ? "To play clips here, name their videos under [[recordings]], or in the video column of the sessions table." : ""
  byId("video").pause()
  byId("video").hidden = true
  byId("moment-clips").querySelector("button")?.click()
}

// `tracks` are the igv.js tracks to describe; `isOurs` says which clips matter.
export async function showMoment(day, at, tracks, slack, isOurs) {
  const clips = getJSON(`moment/${day.chrom}/${at}`)
  const rows = await Promise.all(tracks.map(async track => {
    const about = track.config.about, name = element("b", {}, `${ownerOf(about)} ${about.kind} `)
    return (await describe(about, track, day, at, slack)).map(text => element("p", {}, name.cloneNode(true), text))
  }))
  byId("moment-time").textContent = `${day.title}, ${clockText(day, at)}`
  byId("moment-records").replaceChildren(...rows.flat())
  byId("moment").hidden = false
  showClips((await clips).filter(isOurs))
}

export function closeMoment() {
  byId("video").pause()
  byId("moment").hidden = true
}
