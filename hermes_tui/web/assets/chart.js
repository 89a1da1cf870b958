// Bars against a scale. One bar's figure is always written out: a touch, the pointer or the arrow keys choose which.

import { fill, make, percent } from "./dom.js";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const brief = (number) => short.format(number).replace("K", "k");

// The least round number that is not below the value, and has a round half.
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((step) => step * unit >= value);
}

export class Chart {
  #bars = [];
  #usual = 0;
  #mark = null;
  #chosen = null;

  constructor(figure) {
    const parts = ["scale", "plot", "ends", "reading"].map((name) => [name, figure.querySelector(`.${name}`)]);
    Object.assign(this, { figure }, Object.fromEntries(parts));
    for (const event of ["pointerdown", "pointermove"]) {
      this.plot.addEventListener(event, ({ clientX }) => {
        this.#choose([...this.plot.querySelectorAll("i")].findLastIndex((bar) => bar.getBoundingClientRect().left <= clientX));
      });
    }
    this.plot.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && this.#choose(null));
    this.plot.addEventListener("blur", () => this.#choose(null));
    this.plot.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
      if (!step || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.#choose(this.#index + step);
    });
  }

  // Each bar is `{ name, value, text }`. `usual` is the one that is read out until another is chosen.
  // `mark` is a level to draw a line at, unless it is so high that the bars would be flattened.
  show(bars, { usual = bars.length - 1, mark = null } = {}) {
    [this.#bars, this.#usual, this.#mark] = [bars, usual, mark];
    this.figure.hidden = !bars.some((bar) => bar.value);
    if (!this.figure.hidden) this.#draw();
  }

  get #index() {
    const index = this.#bars.findIndex((bar) => bar.name === this.#chosen?.name && bar.value === this.#chosen.value);
    const named = index < 0 ? this.#bars.findIndex((bar) => bar.name === this.#chosen?.name) : index;
    return named < 0 ? this.#usual : named;
  }

  #choose(index) {
    this.#chosen = index === null ? null : this.#bars[Math.max(0, Math.min(index, this.#bars.length - 1))];
    if (!this.figure.hidden) this.#draw();
  }

  #draw() {
    const bars = this.#bars;
    const chosen = bars[this.#index];
    const highest = Math.max(...bars.map((bar) => bar.value));
    const mark = this.#mark <= 2 * highest ? this.#mark : null;
    const top = roundUp(Math.max(highest, mark));
    const line = mark && make("hr");
    if (line) line.style.bottom = percent(mark, top);
    fill(this.scale, [top, top / 2, 0].map((level) => make("span", brief(level))));
    fill(this.plot, [...bars.map((bar) => {
      const column = make(`i${bar === chosen ? ".chosen" : ""}${bar.value ? "" : ".none"}`);
      column.style.height = percent(bar.value, top);
      return column;
    }), line]);
    fill(this.ends, [make("span", bars[0].name), bars.length > 1 && make("span", bars.at(-1).name)]);
    fill(this.reading, [make("span", `${chosen.name} `), make("b", chosen.text)]);
    Object.assign(this.plot, { ariaValueMax: bars.length - 1, ariaValueNow: this.#index, ariaValueText: this.reading.textContent });
  }
}
