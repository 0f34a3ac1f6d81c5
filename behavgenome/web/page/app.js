// The view is a few days at the same hours, for a few animals. The address holds it.

import {concerns, drawCalendar, markOpen, totals} from "./calendar.js"
import {MINUTE, clockAt, clockText, positionOf, registerRuler} from "./clock.js"
import {byId, element, getJSON} from "./dom.js"
import {closeMoment, showMoment} from "./moment.js"
import {drawSessions, markSessions, sessionOf, viewOf} from "./sessions.js"
import {chosenTracks, createBrowser, drawGutter, drawLegend, ownerOf, showTracks} from "./tracks.js"

const MOST_DAYS = 6, SHORTEST = 500
const study = await getJSON("study.json")
const days = new Map(study.days.map(day => [day.chrom, day]))
const groups = [...new Set(study.tracks.filter(track => track.group).map(ownerOf))]
const labels = [...new Set(study.events.map(event => event.label))].sort()
let view, browser, shown, busy = Promise.resolve(), moving = false

function say(text) {
  Object.assign(byId("message"), {textContent: text, hidden: !text})
}

function covered(day, names) {
  const total = totals(study, names, day.chrom)
  return {days: [day.chrom], start: total?.first ?? 0, end: total?.last ?? day.length}
}

function fromAddress() {
  const asked = new URLSearchParams(location.hash.slice(1)), all = [...study.animals.map(({name}) => name), ...groups]
  const session = study.sessions.find(({chrom}) => chrom === asked.get("day")) ?? study.sessions[0]
  const first = study.bySession ? session.animals : study.first
  const names = asked.has("show") ? asked.getAll("show").filter(name => all.includes(name)) : first
  const watched = study.days.filter(day => totals(study, names, day.chrom))
  const eventful = watched.find(day => study.events.some(event => event.chrom === day.chrom && concerns(event, names)))
  const chroms = asked.getAll("day").filter(chrom => days.has(chrom)).slice(0, MOST_DAYS)
  const usual = study.bySession && !asked.has("show") ? viewOf(session)
    : covered(days.get(chroms[0]) ?? eventful ?? watched[0] ?? study.days[0], names)
  const [start, end] = [+asked.get("start"), +asked.get("end")]
  const label = labels.includes(asked.get("label")) ? asked.get("label") : labels[0]
  return {...usual, ...(chroms.length && {days: chroms}), ...(start < end && {start, end}), names, label}
}

function address() {
  const names = view.names.length ? view.names : [""]
  const parts = [...view.days.map(chrom => ["day", chrom]), ["start", view.start], ["end", view.end]]
  return `#${new URLSearchParams([...parts, ...names.map(name => ["show", name]), ...(view.label ? [["label", view.label]] : [])])}`
}

// The view's hours, on another day.
function hoursOn(chrom, from = view) {
  const [here, there] = [days.get(from.days[0]), days.get(chrom)]
  if (here === there) return {start: from.start, end: from.end}
  const [start, end] = [from.start, from.end].map(at => positionOf(there, clockAt(here, at)))
  return end - start >= SHORTEST ? {start, end} : {start: Math.max(0, start - (from.end - from.start)), end: Math.max(start, SHORTEST)}
}

const loci = () => view.days.map(chrom => (({start, end}) => `${chrom}:${start + 1}-${end}`)(hoursOn(chrom)))
const stepped = () => study.events.filter(event => event.label === view.label && (study.bySession || concerns(event, view.names)))
const order = (chrom, at) => study.days.indexOf(days.get(chrom)) * 1e9 + at
study.events.sort((a, b) => order(a.chrom, a.start) - order(b.chrom, b.start))

// The events of the chosen label before and after the one in view, or the start of the view.
function neighbours() {
  const events = stepped(), current = events.indexOf(view.event)
  const before = current >= 0 ? current : events.filter(event => order(event.chrom, event.start) < order(view.days[0], view.start)).length
  return {events, current, before: events[before - 1], after: events[current >= 0 ? current + 1 : before]}
}

const sessionBy = step => study.sessions[study.sessions.indexOf(sessionOf(study, view)) + step]

function drawControls() {
  const day = days.get(view.days[0]), index = study.days.indexOf(day), {events, current, before, after} = neighbours()
  const precision = view.end - view.start < 10_000 ? 1 : view.end - view.start < 20 * MINUTE ? 1000 : MINUTE
  byId("when").value = `${day.date ?? ""} ${clockText(day, view.start, precision)} to ${clockText(day, view.end, precision)}`.trim()
  byId("day-before").disabled = study.bySession ? !sessionBy(-1) : index === 0
  byId("day-after").disabled = study.bySession ? !sessionBy(1) : index === study.days.length - 1
  byId("label").value = view.label
  byId("event-before").disabled = !before
  byId("event-after").disabled = !after
  byId("count").textContent = current >= 0 ? `${current + 1} of ${events.length}` : `${events.length} in all`
  for (const box of byId("animals").querySelectorAll("input")) box.checked = view.names.includes(box.value)
  markOpen(view.days)
  markSessions(view.days.map(chrom => sessionOf(study, {...view, days: [chrom], ...hoursOn(chrom)})))
}

async function inspect(day, at, tracks, slack) {
  const cages = study.animals.filter(({name}) => view.names.includes(name)).map(({cage}) => cage)
  const isOurs = clip => clip.animals.some(name => view.names.includes(name)) || (!study.bySession && cages.includes(clip.cage))
  const wasClosed = byId("moment").hidden
  await showMoment(day, Math.max(0, Math.min(Math.round(at), day.length - 1)), tracks, Math.round(slack), isOurs)
  if (wasClosed) await go({})
}

function clicked(about, track, {referenceFrame, genomicLocation}) {
  const tracks = about.kind ? [track] : browser.trackViews.slice(1).map(({track}) => track)
  inspect(days.get(referenceFrame.chr), genomicLocation, tracks, 2 * referenceFrame.bpPerPixel).catch(error => say(error.message))
}

async function draw() {
  moving = true
  try {
    if (shown !== JSON.stringify(view.names)) {
      const chosen = chosenTracks(study, view.names)
      shown = JSON.stringify(view.names)
      if (!study.bySession) drawCalendar(study, view.names.some(name => name in study.daily) ? view.names : Object.keys(study.daily), opened)
      drawLegend(study, chosen)
      await showTracks(browser, study, chosen, days, clicked)
    }
    drawControls()
    await browser.search(loci().join(" "))
    drawGutter(browser)
    document.body.dataset.view = address()
  } finally {
    moving = false
  }
}

// Changes take turns, as igv.js cannot load two places at once.
function go(change, remember = "pushState") {
  view = {...view, ...("days" in change && {event: undefined}), ...change}
  const length = days.get(view.days[0]).length, width = Math.min(length, Math.max(SHORTEST, Math.round(view.end - view.start)))
  view.start = Math.max(0, Math.min(Math.round(view.start), length - width))
  view.end = view.start + width
  if (location.hash !== address()) history[remember](null, "", address())
  say("")
  return busy = busy.then(draw).catch(error => say(error.message))
}

function opened(day, shifted) {
  const session = day.date ? undefined : study.sessions.find(({chrom}) => chrom === day.chrom)
  if (!shifted && !byId("beside").checked) return go(session ? viewOf(session) : covered(day, view.names))
  const others = view.days.filter(chrom => chrom !== day.chrom)
  const chroms = others.length < view.days.length ? others : [...others, day.chrom].sort()
  if (chroms.length > MOST_DAYS) return say(`At most ${MOST_DAYS} days fit side by side.`)
  if (chroms.length) go({days: chroms, ...hoursOn(chroms[0])})
}

function openSession(session, shifted) {
  if (!shifted) return go(viewOf(session))
  const chroms = [...new Set([...view.days, session.chrom])], names = [...new Set([...view.names, ...session.animals])]
  if (chroms.length > MOST_DAYS) return say(`At most ${MOST_DAYS} sessions fit side by side.`)
  const shared = days.get(session.chrom).date && {start: Math.min(view.start, session.start), end: Math.max(view.end, session.end)}
  go({days: chroms, names, ...shared})
}

function stepDay(by) {
  if (study.bySession) return go(viewOf(sessionBy(by)))
  const chroms = view.days.map(chrom => study.days[study.days.indexOf(days.get(chrom)) + by]?.chrom).filter(Boolean)
  if (chroms.length) go({days: chroms, ...hoursOn(chroms[0])})
}

function stepEvent(event) {
  const names = event.animals.length ? event.animals : study.animals.map(({name}) => name)
  const session = study.bySession && sessionOf(study, {days: [event.chrom], start: event.start, end: event.start + 1, names})
  const margin = Math.max(event.length / 2, session ? MINUTE / 2 : 10 * MINUTE)
  go({...(session && viewOf(session)), days: [event.chrom], start: event.start - margin, end: event.start + event.length + margin, event})
}

function zoom(factor) {
  const middle = (view.start + view.end) / 2, half = factor * (view.end - view.start) / 2
  go({start: middle - half, end: middle + half})
}

async function search(event) {
  event.preventDefault()
  const named = study.sessions.find(({name}) => name.toLowerCase() === byId("when").value.trim().toLowerCase())
  if (named) return go(viewOf(named))
  const found = await getJSON(`search?${new URLSearchParams({text: byId("when").value, day: view.days[0]})}`)
  if (found.error) return say(found.error)
  const chroms = found.chrom === view.days[0] ? view.days : [found.chrom]
  if (found.end - found.start > 1) return go({days: chroms, start: found.start, end: found.end})
  await go({days: chroms, start: found.start - 2.5 * MINUTE, end: found.start + 2.5 * MINUTE})
  await inspect(days.get(found.chrom), found.start, browser.trackViews.slice(1).map(({track}) => track), 0)
}

// When one day is dragged or zoomed, the address and the days beside it follow.
let settling
function dragged(frames) {
  clearTimeout(settling)
  if (moving) return
  settling = setTimeout(() => {
    if (browser.dragObject) return dragged(frames)
    const away = frame => Math.abs(frame.start - hoursOn(frame.chr).start) + Math.abs(frame.end - hoursOn(frame.chr).end)
    const frame = frames.find(frame => away(frame) > 2 * frame.bpPerPixel + 2)
    if (frame && !moving) go(hoursOn(view.days[0], {days: [frame.chr], start: frame.start, end: frame.end}), "replaceState")
  }, 200)
}

function chooser() {
  const box = name => element("label", {}, element("input", {type: "checkbox", value: name}), name)
  const cages = [...Map.groupBy(study.animals, ({cage}) => cage ?? "")]
  byId("animals").append(...groups.map(box), ...cages.flatMap(([cage, own]) => [element("b", {}, cage), ...own.map(({name}) => box(name))]))
  byId("animals").onchange = () => go({names: [...byId("animals").querySelectorAll(":checked")].map(({value}) => value)})
}

function listSessions() {
  byId("session-list").hidden = !study.sessions.length
  drawSessions(study, openSession)
  if (!study.bySession) return
  byId("overview").hidden = true
  Object.assign(byId("day-before"), {textContent: "‹ Session", title: "The session before"})
  Object.assign(byId("day-after"), {textContent: "Session ›", title: "The next session"})
  byId("whole-day").textContent = "Whole session"
  Object.assign(byId("when"), {placeholder: "A session's name, or 00:01:30 to 00:02:00", ariaLabel: "Session or time"})
}

function connect() {
  const actions = {
    "day-before": () => stepDay(-1), "day-after": () => stepDay(1), "zoom-in": () => zoom(1 / 2), "zoom-out": () => zoom(2),
    "whole-day": () => {
      const {start, end} = (study.bySession && sessionOf(study, view)) || {start: 0, end: days.get(view.days[0]).length}
      go({start, end})
    },
    "event-before": () => stepEvent(neighbours().before), "event-after": () => stepEvent(neighbours().after),
    "close": () => { closeMoment(); go({}) },
  }
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action
  byId("search").onsubmit = event => search(event).catch(error => say(error.message))
  byId("label").onchange = () => go({label: byId("label").value})
  addEventListener("popstate", () => go(fromAddress(), "replaceState"))
  addEventListener("resize", () => { clearTimeout(settling); settling = setTimeout(() => go({}), 300) })
  browser.on("locuschange", dragged)
}

document.title = `${study.name} · behavgenome`
Object.assign(byId("name"), {textContent: study.name, title: `Clock times are in ${study.timezone}`})
byId("label").append(...labels.map(label => element("option", {value: label}, label)))
byId("stepper").hidden = !labels.length
byId("report").hidden = !study.report
chooser()
listSessions()
registerRuler(days)
view = fromAddress()
browser = await createBrowser(loci())
connect()
await go({}, "replaceState")
