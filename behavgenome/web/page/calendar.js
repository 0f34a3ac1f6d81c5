// Every day of the study, for the animals in view: coverage, activity, events and flagged days.

import {HOUR} from "./clock.js"
import {byId, element, keyEntry} from "./dom.js"
import {colourOf} from "./records.js"

const tint = level => `hsl(207 70% ${92 - 37 * level}%)`

// The sums of the animals' days, and the stretch that any of them was covered for.
export function totals(study, names, chrom) {
  const rows = names.map(name => study.daily[name]?.[chrom]).filter(Boolean)
  const sum = index => rows.reduce((total, row) => total + row[index], 0)
  if (!rows.length) return undefined
  const [first, last] = [Math.min(...rows.map(row => row[3])), Math.max(...rows.map(row => row[4]))]
  return {covered: sum(0) / rows.length, activity: sum(2) ? sum(1) / sum(2) : undefined, first, last}
}

export const concerns = (event, names) => !event.animals.length || event.animals.some(name => names.includes(name))

function cell(study, day, {total, labels, flagged}, most, opened) {
  const told = [day.title, total ? `${+(total.covered / HOUR).toFixed(1)} h covered` : "nobody was looking", ...labels]
  if (flagged.length) told.push(`unusual use of space: ${flagged.join(", ")}`)
  const className = ["day", total ? "" : "empty", flagged.length ? "flagged" : ""].join(" ")
  const dots = labels.slice(0, 3).map(label => element("i", {style: `background: ${colourOf(study, "events", label)}`}))
  const button = element("button", {className, title: told.join("\n"), onclick: event => opened(day, event.shiftKey)},
    day.date ? String(+day.date.slice(8)) : day.title, element("span", {className: "dots"}, ...dots),
    element("span", {className: "covered", style: `width: ${100 * (total?.covered ?? 0) / most.covered}%`}))
  if (total?.activity !== undefined) button.style.background = tint((total.activity - most.calm) / (most.activity - most.calm || 1))
  if (day.date && study.days.length > 31) button.style.gridColumn = +day.date.slice(8) + 1
  button.dataset.chrom = day.chrom
  return button
}

export function drawCalendar(study, names, opened) {
  const events = Map.groupBy(study.events.filter(event => concerns(event, names)), event => event.chrom)
  const facts = new Map(study.days.map(day => [day, {
    total: totals(study, names, day.chrom),
    labels: [...new Set(events.get(day.chrom)?.map(event => event.label))],
    flagged: (study.flagged[day.chrom] ?? []).filter(name => names.includes(name)),
  }]))
  const highest = name => Math.max(1e-9, ...[...facts.values()].map(({total}) => total?.[name] ?? 0))
  const most = {covered: highest("covered"), activity: highest("activity")}
  most.calm = Math.min(most.activity, ...[...facts.values()].map(({total}) => total?.activity ?? Infinity))
  const months = Map.groupBy(study.days, day => day.date ? day.title.split(" ").slice(2).join(" ") : "")
  byId("calendar").replaceChildren(...[...months].map(([month, days]) => element(
    "div", {className: month ? "month" : "undated"}, month, ...days.map(day => cell(study, day, facts.get(day), most, opened)))))
  const labels = [...new Set([...facts.values()].flatMap(({labels}) => labels))].sort()
  byId("calendar-key").replaceChildren(
    keyEntry(`more ${study.activity}`, "", `linear-gradient(90deg, ${tint(0)}, ${tint(1)})`),
    keyEntry(`covered, up to ${+(most.covered / HOUR).toFixed(1)} h`, "", "linear-gradient(#fff 70%, #333 70%)"),
    ...([...facts.values()].some(({flagged}) => flagged.length) ? [keyEntry("unusual use of space", "flag")] : []),
    ...labels.slice(0, 20).map(label => keyEntry(label, "dot", colourOf(study, "events", label))))
}

export function markOpen(chroms) {
  for (const day of byId("calendar").querySelectorAll(".day")) day.classList.toggle("open", chroms.includes(day.dataset.chrom))
}
