/* flockmap's interactive map: what is in view and what is chosen. docs/maps.md describes the API.
 *
 * It needs the other map_*.js files. While a map that is slow to paint is being moved, the last picture is
 * slid and stretched instead.
 */
const FlockMap = (() => {
  "use strict";

  const FRAME_MS = 14; // a picture that takes longer is not repainted during a gesture
  const REST_MS = 110;
  const MOST_ZOOM = 400;
  const NAMED_FROM = 230; // pixels to the map's radius; a smaller map has room only for numbers

  return class FlockMap {
    #data; #options; #canvas; #resizing; #painter;
    #tip = new FlockMapTip();
    #still = document.createElement("canvas"); // the last picture, painted for the view #painted
    #painted = null;
    #view = { x: 0, y: 0, zoom: 1 };
    #selected = null; #isolated = null; #hovered = null;
    #frame = 0; #rest = 0; #stale = true;

    /** How long the last picture took, in milliseconds. */
    paintTime = 0;

    constructor(element, buffer, options = {}) {
      const data = (this.#data = new FlockMapGraph(buffer));
      this.#options = options;
      this.#painter = new FlockMapPainter(data);

      this.#canvas = Object.assign(document.createElement("canvas"), { tabIndex: 0, role: "img" });
      this.#canvas.ariaLabel = "Map of the accounts. Arrow keys move it, plus and minus zoom, 0 shows it all.";
      this.#canvas.style.cssText = "position:absolute;inset:0;width:100%;height:100%;touch-action:none;cursor:grab";
      if (getComputedStyle(element).position === "static") element.style.position = "relative";
      element.append(this.#canvas, this.#tip.element);
      flockMapGestures(this.#canvas, options.wheelNeedsFocus, {
        pan: (right, down) => this.#pan(right, down),
        zoom: (factor, at) => this.zoomBy(factor, at),
        showAll: () => this.#show([]),
        point: (at) => this.#hover(at && this.#nodeAt(...at)),
        choose: (at) => this.#choose(at && this.#nodeAt(...at)),
      });
      this.#resizing = new ResizeObserver(() => this.#repaint());
      this.#resizing.observe(element);
      this.setCommunities(data.communities);
    }

    get size() { return this.#data.x.length; }
    get communities() { return this.#data.communities; }
    get selected() { return this.#selected?.node ?? null; }
    get isolated() { return this.#isolated; }
    get view() { return { ...this.#view }; }

    account(node) { return this.#data.account(node); }
    nodeOf(account) { return this.#data.nodeOf(account); }
    search(text, limit) { return this.#data.search(text, limit); }
    neighbours(node) { return this.#data.neighbours(node); }

    /** Where a node is, in CSS pixels from the map's top left corner. */
    locate(node) { return this.#onScreen(this.#data.x[node], this.#data.y[node]); }

    select(node) {
      this.#selected = node === null ? null : { node, neighbours: this.neighbours(node) };
      this.#repaint();
    }

    focus(node) {
      if (this.#isolated !== this.#data.community[node]) this.#isolated = null;
      this.select(node);
      this.#show([node, ...this.#selected.neighbours], node);
    }

    isolate(index) {
      this.#isolated = index;
      this.#selected = null;
      this.#show(index === null ? [] : this.#data.members(index));
    }

    reset() { this.isolate(null); }

    zoomBy(factor, [left, top] = [this.#canvas.clientWidth / 2, this.#canvas.clientHeight / 2]) {
      const before = this.#scale();
      this.#view.zoom = Math.min(MOST_ZOOM, Math.max(0.5, this.#view.zoom * factor));
      const shift = 1 - this.#scale() / before;
      this.#pan((left - this.#canvas.clientWidth / 2) * shift, (top - this.#canvas.clientHeight / 2) * shift);
    }

    /** Change the names or colours of communities, given as [{index, name, colour}]. */
    setCommunities(changes) {
      const data = this.#data;
      const known = new Map(data.communities.map((each) => [each.index, each]));
      for (const each of changes) known.set(each.index, { ...known.get(each.index), ...each });
      data.communities = [...known.values()];
      this.#painter.recolour();
      this.#repaint();
    }

    destroy() {
      this.#resizing.disconnect();
      cancelAnimationFrame(this.#frame);
      clearTimeout(this.#rest);
      this.#canvas.remove();
      this.#tip.element.remove();
    }

    #scale(zoom = this.#view.zoom) {
      const side = Math.max(1, Math.min(this.#canvas.clientWidth, this.#canvas.clientHeight));
      return (zoom * side) / (2.08 * this.#data.extent);
    }

    #onScreen(x, y) {
      const { clientWidth, clientHeight } = this.#canvas, scale = this.#scale();
      return [(x - this.#view.x) * scale + clientWidth / 2, (y - this.#view.y) * scale + clientHeight / 2];
    }

    /** The dots' squared radius in CSS pixels, as in dotArea. Dots grow more slowly than the map, so they part. */
    #dotArea() {
      const [least, each] = this.#data.dotArea, whole = this.#scale(1) ** 2, { zoom } = this.#view;
      return [Math.min(least * whole * zoom ** 1.7, Math.max(20, least * whole)), each * whole * Math.sqrt(zoom)];
    }

    /** Frame `nodes`, or everything if there are none, around their middle or else around the node `centre`. */
    #show(nodes, centre = null) {
      const { x, y, extent } = this.#data;
      this.#view = { x: 0, y: 0, zoom: 1 };
      if (nodes.length) {
        const middle = (axis) => (centre === null ? nodes.reduce((sum, n) => sum + axis[n], 0) / nodes.length : axis[centre]);
        const at = { x: middle(x), y: middle(y) };
        const distances = Float32Array.from(nodes, (node) => Math.hypot(x[node] - at.x, y[node] - at.y)).sort();
        // A few strays must not decide the frame.
        const reach = Math.max(1.2 * distances[Math.floor(0.97 * nodes.length)], 8 / Math.sqrt(this.size));
        if (reach < extent) this.#view = { ...at, zoom: extent / reach };
      }
      this.#repaint();
    }

    #pan(right, down) {
      const scale = this.#scale(), { extent } = this.#data;
      const within = (value) => Math.max(-extent, Math.min(extent, value));
      this.#view.x = within(this.#view.x - right / scale);
      this.#view.y = within(this.#view.y - down / scale);
      this.#hover(null);
      if (this.paintTime < FRAME_MS) return this.#repaint();
      clearTimeout(this.#rest);
      this.#rest = setTimeout(() => this.#repaint(), REST_MS);
      this.#redraw();
    }

    #repaint() {
      this.#stale = true;
      this.#redraw();
    }

    #redraw() {
      this.#frame ||= requestAnimationFrame(() => {
        this.#frame = 0;
        const { clientWidth, clientHeight } = this.#canvas;
        if (!clientWidth || !clientHeight) return;
        if (this.#stale) this.#paint(Math.min(2, devicePixelRatio));
        const context = this.#canvas.getContext("2d", { alpha: false });
        const ratio = this.#canvas.width / clientWidth, stretch = this.#view.zoom / this.#painted.zoom;
        const [left, top] = this.#onScreen(this.#painted.x, this.#painted.y);
        const width = clientWidth * stretch, height = clientHeight * stretch;
        context.setTransform(ratio, 0, 0, ratio, 0, 0);
        context.fillStyle = "#fff";
        context.fillRect(0, 0, clientWidth, clientHeight);
        context.drawImage(this.#still, left - width / 2, top - height / 2, width, height);
        this.#annotate(context);
      });
    }

    #paint(ratio) {
      const started = performance.now();
      const width = Math.ceil(this.#canvas.clientWidth * ratio), height = Math.ceil(this.#canvas.clientHeight * ratio);
      const scale = this.#scale() * ratio, [left, top] = this.#onScreen(0, 0).map((each) => each * ratio);
      const [least, each] = this.#dotArea().map((area) => area * ratio * ratio);
      const frame = { width, height, ratio, scale, left, top, least, each };
      for (const canvas of [this.#canvas, this.#still]) {
        if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      }
      this.#still.getContext("2d").putImageData(this.#painter.paint(frame, this.#selected, this.#isolated), 0, 0);
      this.#painted = this.view;
      this.#stale = false;
      this.paintTime = performance.now() - started;
    }

    /** Ring the chosen accounts, and label the selected one and its neighbours, or else the communities. */
    #annotate(context) {
      const labels = new FlockMapLabels(context, this.#canvas.clientWidth), [least, each] = this.#dotArea();
      const radius = (node) => Math.sqrt(least + each * this.#data.linkedBy[node]);
      for (const node of [this.selected, this.#hovered]) if (node !== null) labels.ring(this.locate(node), radius(node) + 2.5);
      if (this.#selected) {
        for (const node of [this.selected, ...this.#selected.neighbours.slice(0, 12)]) {
          const name = this.#data.nameOf(node), [x, y] = this.locate(node);
          const colour = node === this.selected ? FlockMapLabels.INK : "#ccc";
          if (name) labels.write(name.slice(0, 30), [x, y - radius(node) - 15], colour);
        }
        return;
      }
      for (const community of this.#data.communities) {
        const { index, name, anchor, isTinted } = community;
        if (!anchor || (this.#isolated !== null && this.#isolated !== index)) continue;
        const [x, y] = this.#onScreen(anchor[0], -anchor[1]), at = [x, y - 0.05 * this.#scale(1) - 10];
        const isOwn = !this.communities.some((other) => other !== community && other.name === name);
        labels.community(community, at, isOwn && this.#scale() > NAMED_FROM * (isTinted ? 2.5 : 1));
      }
    }

    #nodeAt(left, top) {
      const { x, y, linkedBy, community } = this.#data, [least, each] = this.#dotArea();
      const scale = this.#scale(), [originX, originY] = this.#onScreen(0, 0), isolated = this.#isolated;
      let nearest = null, gap = 6;
      for (let node = 0; node < x.length; node++) {
        const dx = x[node] * scale + originX - left, dy = y[node] * scale + originY - top;
        if (dx * dx + dy * dy > 1e4 || (isolated !== null && community[node] !== isolated)) continue;
        const outside = Math.hypot(dx, dy) - Math.sqrt(least + each * linkedBy[node]);
        if (outside < gap) [nearest, gap] = [node, outside];
      }
      return nearest;
    }

    #hover(node) {
      if (node === this.#hovered) return;
      this.#hovered = node;
      this.#canvas.style.cursor = node === null ? "grab" : "pointer";
      this.#options.onHover?.(node === null ? null : this.account(node));
      this.#redraw();
      if (node === null) this.#tip.hide();
      else this.#tip.show(this.#data, node, this.locate(node), this.#canvas);
    }

    #choose(node) {
      this.select(node);
      this.#options.onSelect?.(node === null ? null : this.account(node));
    }
  };
})();
