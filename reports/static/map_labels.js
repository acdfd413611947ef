/* What is written on a map: the rings and labels of one picture, and the tip beside the pointer. */
"use strict";

class FlockMapLabels {
  static INK = "#1b1f24";
  #context; #width; #taken = [];

  /** `width` is the map's. Places are [left, top], and all lengths are in CSS pixels. */
  constructor(context, width) {
    [this.#context, this.#width] = [context, width];
    const font = "600 12px system-ui, sans-serif";
    Object.assign(context, { font, textAlign: "center", textBaseline: "middle", lineWidth: 1.5 });
  }

  ring(at, radius) {
    this.#context.strokeStyle = FlockMapLabels.INK;
    this.#context.beginPath();
    this.#context.arc(...at, radius, 0, 2 * Math.PI);
    this.#context.stroke();
  }

  /** Write a label, unless an earlier one is in its way, and say whether it was written. */
  write(text, [x, y], colour) {
    const context = this.#context, half = context.measureText(text).width / 2 + 6;
    if (x > 0 && x < this.#width) x = Math.max(half + 1, Math.min(this.#width - half - 1, x));
    if (y > -40) y = Math.max(y, 11);
    if (this.#taken.some((box) => Math.abs(box.x - x) < box.half + half + 3 && Math.abs(box.y - y) < 23)) return false;
    this.#taken.push({ x, y, half });
    Object.assign(context, { fillStyle: "#ffffffe6", strokeStyle: colour });
    context.beginPath();
    context.roundRect(x - half, y - 10, 2 * half, 20, 10);
    context.fill();
    context.stroke();
    context.fillStyle = FlockMapLabels.INK;
    context.fillText(text, x, y + 0.5);
    return true;
  }

  /** Write a community's number and, if that is wanted and there is room, the start of its name. */
  community({ index, name, colour }, at, withName) {
    const letters = [...(name.length > 24 ? name.split(", ")[0] : name).replace(/^Audience of (?=@)/, "")];
    const short = letters.slice(0, 24).join("") + (letters.length > 24 ? "…" : "");
    const isNamed = withName && name !== `Community ${index}` && this.write(`${index} · ${short}`, at, colour);
    if (!isNamed) this.write(`${index}`, at, colour);
  }
}

class FlockMapTip {
  element = Object.assign(document.createElement("div"), { className: "flockmap-tip", hidden: true });

  constructor() {
    this.element.style.cssText = `position:absolute;pointer-events:none;white-space:pre-line;max-width:260px;
      overflow-wrap:anywhere;padding:6px 9px;border-radius:5px;font:12px/1.4 system-ui,sans-serif;
      background:${FlockMapLabels.INK};color:#fff`;
  }

  /** Describe a node that stands at [x, y], on the side of it that is nearer to the middle of the canvas. */
  show(graph, node, [x, y], canvas) {
    const { community, linkedBy, confidence } = graph.account(node), tip = this.element;
    const home = graph.communities.find((each) => each.index === community)?.name;
    tip.hidden = false;
    tip.textContent = [
      graph.nameOf(node),
      home ?? (community < 0 ? "Unassigned" : `Community ${community}`),
      `Linked to by ${linkedBy.toLocaleString("en")} account${linkedBy === 1 ? "" : "s"}`,
      confidence !== null && `Confidence ${Math.round(100 * confidence)}%`,
    ].filter(Boolean).join("\n");
    tip.style.left = `${Math.max(0, x > canvas.clientWidth / 2 ? x - tip.offsetWidth - 14 : x + 14)}px`;
    tip.style.top = `${Math.max(0, y > canvas.clientHeight / 2 ? y - tip.offsetHeight - 14 : y + 14)}px`;
  }

  hide() { this.element.hidden = true; }
}
