// Explore a run's map: search, select an account, see its neighbours, isolate a community.
/* global FlockMap */

import { accountPosts, accountProfile, accountTitle, fetchAccount, saveLabel } from "./account_card.js";
import { whenReady } from "./api.js";
import { button, fill, h, link, note, swatch, words } from "./dom.js";
import { accountName, count, counted, pageOf, percent } from "./format.js";
import { field, input, pullField } from "./forms.js";
import { live } from "./live.js";
import { attempt, load, outcomeBox } from "./waiting.js";

const NEIGHBOURS_AT_ONCE = 12;
const NOTABLE_SHARE = 0.05;
const TYPING_PAUSE = 120; // milliseconds

class Explorer {
  constructor(visit, buffer) {
    Object.assign(this, visit);
    this.stage = h(".stage");
    this.panel = h(".stack");
    this.matches = h("", { role: "status" });
    this.map = new FlockMap(this.stage, buffer, { onSelect: (account) => this.show(account) });
    this.communities = this.map.communities;
    this.signal.addEventListener("abort", () => this.map.destroy());
  }

  /** A stored map may be older than the profiles, and than the last renaming. */
  takeNames(profiles) {
    const coloured = this.map.communities.length;
    this.map.setCommunities(profiles.slice(0, coloured).map(({ index, name }) => ({ index, name })));
    this.communities = [...profiles, ...this.map.communities.slice(profiles.length)];
    if (this.map.selected === null) this.show(null);
  }

  colourOf(index) {
    return this.map.communities.find((each) => each.index === index)?.colour ?? live.choices.remainder_colour;
  }

  nameOf(index) {
    return this.communities[index]?.name ?? (index < 0 ? "Unassigned" : `Community ${index}`);
  }

  show(account) {
    fill(this.panel, account ? this.accountPanel(account) : this.legend());
  }

  choose(node) {
    this.map.focus(node);
    fill(this.matches);
    this.show(this.map.account(node));
    this.panel.querySelector("button").focus({ preventScroll: true });
  }

  isolate(index) {
    this.map.isolate(index);
    this.show(null);
  }

  accountButton(account) {
    const content = [
      swatch(this.colourOf(account.community)),
      words(accountName(account)),
      h("small", count(account.linkedBy)),
    ];
    return h(
      "li",
      button(content, () => this.choose(account.node)),
    );
  }

  searchBox() {
    let typing;
    const box = input("search", { type: "search", placeholder: "Handle or id" });
    const search = () => {
      clearTimeout(typing);
      const found = this.map.search(box.value, 8);
      const none = box.value.trim() && note("No account in this graph matches. Those with no link are left out of it.");
      fill(
        this.matches,
        found.length
          ? h(
              "ul.list",
              { ariaLabel: "Matches" },
              found.map((each) => this.accountButton(each)),
            )
          : none || null,
      );
      return found;
    };
    box.oninput = () => {
      clearTimeout(typing);
      typing = setTimeout(search, TYPING_PAUSE);
    };
    const onsubmit = (event) => {
      event.preventDefault();
      const [best] = search();
      if (best) this.choose(best.node);
    };
    return h("form", { role: "search", onsubmit }, field("Find an account", box), this.matches);
  }

  legend() {
    const { isolated } = this.map;
    const { communities: total, unassigned, graph } = this.run;
    const entry = ({ index, size }) => {
      const onclick = () => {
        this.isolate(index === isolated ? null : index);
        this.panel.querySelector(`[value="${index}"]`)?.focus();
      };
      const name = this.nameOf(index);
      const content = [
        swatch(this.colourOf(index)),
        words(index < 0 || name === `Community ${index}` ? name : `${index} · ${name}`),
        h("small", count(size)),
      ];
      return h(
        "li",
        h("button", { type: "button", value: index, ariaPressed: String(index === isolated), onclick }, content),
      );
    };
    const entries = [...this.communities, ...(unassigned ? [{ index: -1, size: unassigned }] : [])];
    const rest = total - this.communities.length;
    return [
      h("h3", counted(total, "community", "communities")),
      this.run.details.note && note(this.run.details.note),
      unassigned > NOTABLE_SHARE * graph.nodes &&
        note(`${percent(unassigned / graph.nodes)} of the accounts are in none of them, and are grey.`),
      h("ul.list", { ariaLabel: "Communities" }, entries.map(entry)),
      rest > 0 && note(`${count(rest)} smaller ones are grey.`),
      isolated === null
        ? note("Choose a community to see it alone, or a dot to see its links.")
        : isolated >= 0 &&
          h(
            "p",
            link(pageOf(this.topic, "communities", { run: this.run.run_id, community: isolated }), "Read its profile"),
          ),
    ];
  }

  neighbourList(node) {
    const neighbours = this.map.neighbours(node);
    const list = h("ul.list", { ariaLabel: "Neighbours" });
    const extend = () => {
      const next = neighbours.slice(list.children.length, list.children.length + NEIGHBOURS_AT_ONCE);
      list.append(...next.map((other) => this.accountButton(this.map.account(other))));
      further.hidden = list.children.length === neighbours.length;
    };
    const further = button("Show more", extend, ".quiet");
    extend();
    return [h("h4", counted(neighbours.length, "neighbour"), h("small", "linked to by")), list, further];
  }

  labelForm({ account, label }) {
    const [box, outcome] = [input("label", { value: label ?? "", maxLength: 100 }), outcomeBox()];
    const onsubmit = attempt(outcome, async () => {
      await saveLabel(this.topic, account, box.value.trim() || null);
      return note("Saved. ", link(pageOf(this.topic, "labels", { run: this.run.run_id }), "See the purity"));
    });
    return [h("form.inline", { onsubmit }, field("Your label", box), h("button", "Save")), outcome];
  }

  accountPanel(account) {
    const details = h(".stack");
    load(details, this.signal, async () => {
      const stored = await fetchAccount(this.topic, account.account, this.signal);
      const posts = stored.posts.length > 0 && h("details", h("summary", "Latest posts"), accountPosts(stored));
      return [accountProfile(stored), posts, this.labelForm(stored)];
    });
    const back = () => {
      this.map.select(null);
      this.show(null);
      this.panel.querySelector("button")?.focus({ preventScroll: true });
    };
    const sure = account.confidence !== null && ` Confidence ${percent(account.confidence)}.`;
    return [
      button("← Communities", back, ".quiet"),
      accountTitle(account),
      h("p", swatch(this.colourOf(account.community)), words(this.nameOf(account.community))),
      note(`Linked to by ${counted(account.linkedBy, "account")}.`, sure),
      details,
      this.neighbourList(account.node),
    ];
  }

  tools() {
    const tool = (text, ariaLabel, onclick) =>
      h("button", { type: "button", ariaLabel, title: ariaLabel, onclick }, text);
    return h(
      ".tools",
      tool("+", "Zoom in", () => this.map.zoomBy(1.6)),
      tool("−", "Zoom out", () => this.map.zoomBy(1 / 1.6)),
      tool("All", "Show all", () => this.isolate(null)),
    );
  }
}

function caption({ topic, run }, pull) {
  const onchange = ({ target }) => (location.hash = pageOf(topic, "map", { run: run.run_id, pull: target.value }));
  const effect =
    pull === 1
      ? "All links pull alike, so the communities play no part in the forces."
      : `Links inside a community pull ${pull} times as hard, so the layout itself draws the groups apart.`;
  return h(
    ".caption",
    note(
      `A dot is an account, and grows with the number of accounts that link to it. ${effect} Small separate pieces stand at the rim.`,
    ),
    pullField(pull, { id: "pull", onchange }),
  );
}

export async function mapPage(visit) {
  const { run, parameters, signal, onProgress } = visit;
  const pull = Number(parameters.get("pull") ?? live.choices.default_pull);
  const buffer = await (await whenReady(`runs/${run.run_id}/map?pull=${pull}`, onProgress, signal)).arrayBuffer();
  signal.throwIfAborted();
  const explorer = new Explorer(visit, buffer);
  // If a job must first read the posts, the map is shown meanwhile, and the names follow.
  const naming = h(".stack");
  await new Promise((goOn) =>
    load(naming, signal, async (showJob) => {
      const onJob = (job) => goOn(showJob(job));
      const { communities } = await (await whenReady(`runs/${run.run_id}/communities`, onJob, signal)).json();
      explorer.takeNames(communities);
    }).then(goOn),
  );
  const node = parameters.has("account") ? explorer.map.nodeOf(parameters.get("account")) : null;
  if (node !== null) explorer.map.focus(node);
  else if (parameters.has("community")) explorer.map.isolate(Number(parameters.get("community")));
  explorer.show(node === null ? null : explorer.map.account(node));
  explorer.stage.append(explorer.tools());
  const side = h("aside.stack", { ariaLabel: "Accounts and communities" }, explorer.searchBox(), explorer.panel, naming);
  return [h(".explorer", explorer.stage, side), caption(visit, pull)];
}
