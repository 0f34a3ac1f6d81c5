// Users' text only ever reaches the page through here, as text.

export const byId = id => document.getElementById(id)

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

export function keyEntry(text, className, background = "") {
  const swatch = element("i", {className})
  swatch.style.background = background
  return element("span", {}, swatch, text)
}

export async function getJSON(address) {
  const response = await fetch(address)
  if (!response.ok) throw new Error(`The server could not give ${address}. Is behavgenome view still running?`)
  return response.json()
}
