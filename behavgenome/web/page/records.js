// One day of a BED file at a time, kept for as long as it is likely to be wanted again.

const KEPT = 600, cache = new Map()

function parse(text) {
  return text.split("\n").filter(Boolean).map(line => {
    const [chr, start, end, name, , , , , rgb, , , , recipient, value] = line.split("\t")
    return {chr, start: +start, end: +end, key: name, rgb, recipient, amount: value}
  })
}

// A label's colour, which may differ from that in the files, to tell it from the study's other labels.
export function colourOf(study, kind, label, rgb) {
  const shades = study.colours[kind]?.[label] ?? {}
  return `rgb(${rgb ? shades[rgb] ?? rgb : Object.values(shades).at(-1)})`
}

export function records(path, chrom) {
  const address = `day/${chrom}/${path}`
  if (!cache.has(address)) {
    if (cache.size >= KEPT) cache.delete(cache.keys().next().value)
    cache.set(address, fetch(address).then(async response => {
      if (response.ok) return parse(await response.text())
      throw new Error(`${path} is missing. Run behavgenome tracks again.`)
    }))
  }
  return cache.get(address)
}

// The stretches of a day that any of these tracks leaves uncovered.
export async function gaps(paths, day) {
  const tracks = await Promise.all(paths.map(path => records(path, day.chrom)))
  return tracks.flatMap(spans => {
    const edges = [0, ...spans.flatMap(span => [span.start, span.end]), day.length]
    return edges.flatMap((start, index) => index % 2 || start === edges[index + 1] ? [] : [[start, edges[index + 1]]])
  })
}
