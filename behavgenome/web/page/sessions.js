// The study's sessions by name, each with its animals and factors.

import {lengthText} from "./clock.js"
import {byId, element} from "./dom.js"

// The session that holds the view, if any does. Dated sessions can share their hours, so the animals tell them apart.
export function sessionOf(study, {days, start, end, names}) {
  const here = study.sessions.filter(session => session.chrom === days[0] && session.start < end && start < session.end)
  return here.find(session => session.animals.some(name => names.includes(name)))
}

export const viewOf = session => ({days: [session.chrom], start: session.start, end: session.end, names: session.animals})

export function drawSessions(study, opened) {
  byId("sessions").replaceChildren(...study.sessions.map(session => {
    const levels = Object.entries(session.factors)
    const told = [session.animals.join(", "), ...levels.map(pair => pair.join(": ")), lengthText(session.end - session.start)]
    const button = element("button", {title: told.join("\n"), onclick: event => opened(session, event.shiftKey)},
      session.name, element("small", {}, levels.slice(0, 2).map(([, level]) => level).join(", ")))
    button.dataset.session = session.name
    return button
  }))
}

export function markSessions(open) {
  for (const button of byId("sessions").children) button.ariaPressed = open.some(session => session?.name === button.dataset.session)
}
