// A position is milliseconds elapsed since midnight. The clock shows the same, except after a clock change.

export const MINUTE = 60_000, HOUR = 60 * MINUTE
const STEPS = [10, 100, 500, 1000, 5000, 15_000, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR]

export const clockAt = (day, position) => position + (position >= day.change?.at ? day.change.by : 0)

// A time that happens twice is the first. One that never happens is the moment of the change.
export function positionOf(day, clock) {
  const position = clock > day.change?.at ? Math.max(day.change.at, clock - day.change.by) : clock
  return Math.min(position, day.length)
}

// As many digits as it takes to tell moments `precision` apart. With no date, 00:05 would be read as five seconds.
export function clockText(day, position, precision = 1000) {
  const clock = Math.round(clockAt(day, position))
  const text = new Date(clock).toISOString().slice(11, precision < 1000 ? 23 : precision < MINUTE || !day.date ? 19 : 16)
  return clock === 24 * HOUR ? `24${text.slice(2)}` : text
}

export function lengthText(ms) {
  if (ms < 2 * MINUTE) return `${+(ms / 1000).toFixed(1)} s`
  return ms < 2 * HOUR ? `${+(ms / MINUTE).toFixed(1)} min` : `${+(ms / HOUR).toFixed(1)} h`
}

export function registerRuler(days) {
  igv.registerTrackClass("clock", class extends igv.TrackBase {
    async getFeatures() { return [] }
    postInit() {}
    computePixelHeight() { return this.height }

    draw({context, bpStart, bpPerPixel, pixelWidth, viewportWidth, referenceFrame}) {
      const day = days.get(referenceFrame.chr)
      const step = STEPS.find(step => step / bpPerPixel >= (step < 1000 ? 100 : step < MINUTE || !day.date ? 80 : 56)) ?? STEPS.at(-1)
      const [left, width] = [(referenceFrame.start - bpStart) / bpPerPixel, viewportWidth]
      Object.assign(context, {fillStyle: "#1c2430", font: "600 12px system-ui, sans-serif", textAlign: "center"})
      context.fillText(day.title + (day.change ? " (the clocks change)" : ""), left + width / 2, 12, width - 8)
      context.font = "11px system-ui, sans-serif"
      const fine = Math.min(step, 30 * MINUTE), last = Math.min(day.length, bpStart + pixelWidth * bpPerPixel)
      for (let at = Math.max(0, Math.ceil(bpStart / fine)) * fine; at <= last; at += fine) {
        if (clockAt(day, at) % step) continue
        const x = Math.round((at - bpStart) / bpPerPixel), text = clockText(day, at, step)
        const half = context.measureText(text).width / 2
        context.fillRect(x, 31, 1, 5)
        if (Math.abs(x - left) >= half && Math.abs(x - left - width) >= half) context.fillText(text, x, 27)
      }
    }
  })
}
