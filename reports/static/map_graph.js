/* A map's accounts and links, read from the bytes that reports/map_data.py describes. */
"use strict";

class FlockMapGraph {
  constructor(buffer) {
    const types = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, int32: Int32Array };
    const length = new DataView(buffer).getUint32(0, true);
    Object.assign(this, JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length))));
    let offset = 4 + length;
    for (const [name, type, count] of this.arrays) {
      this[name] = new types[type](buffer, offset, count);
      offset += Math.ceil(this[name].byteLength / 4) * 4;
    }
    // From here on y points down, as on the screen.
    this.x = new Float32Array(this.x).map((x) => (x / 32767.5 - 1) * this.extent);
    this.y = new Float32Array(this.y).map((y) => (1 - y / 32767.5) * this.extent);
  }

  account(node) {
    const { accounts, handles, community, linkedBy, confidence } = this;
    return {
      node,
      account: accounts?.[node] ?? null,
      handle: handles?.[node] || null,
      community: community[node],
      linkedBy: linkedBy[node],
      confidence: confidence ? confidence[node] / 100 : null,
    };
  }

  nodeOf(account) {
    const node = this.accounts?.indexOf(account) ?? -1;
    return node < 0 ? null : node;
  }

  search(text, limit = 10) {
    const { accounts = [], handles, linkedBy } = this;
    const wanted = text.trim().replace(/^@/, "").toLowerCase();
    const exact = [], partial = [];
    if (wanted) {
      accounts.forEach((account, node) => {
        const name = (handles[node] || account).replace(/^@/, "").toLowerCase();
        if (name === wanted || account === wanted) exact.push(node);
        else if (name.includes(wanted)) partial.push(node);
      });
    }
    partial.sort((a, b) => linkedBy[b] - linkedBy[a]);
    return exact.concat(partial).slice(0, limit).map((node) => this.account(node));
  }

  neighbours(node) {
    const { sources, targets, linkedBy } = this;
    const found = new Set();
    for (let link = 0; link < sources.length; link++) {
      if (sources[link] === node) found.add(targets[link]);
      else if (targets[link] === node) found.add(sources[link]);
    }
    return [...found].sort((a, b) => linkedBy[b] - linkedBy[a]);
  }

  nameOf(node) {
    const { account, handle } = this.account(node);
    return handle ? `@${handle}` : account;
  }

  members(index) {
    const nodes = [];
    this.community.forEach((home, node) => home === index && nodes.push(node));
    return nodes;
  }
}
