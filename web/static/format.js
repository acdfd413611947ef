// Numbers, times and graphs in words. Times are in UTC, as everywhere else in flockmap.

const NONE = "–";

export const count = (value) => (value == null ? NONE : value.toLocaleString("en"));

export const counted = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;

export const decimal = (value, digits = 3) =>
  value == null ? NONE : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");

export function percent(share, digits = 0) {
  if (share == null) return NONE;
  const text = (100 * share).toFixed(digits);
  if (share < 1 && Number(text) === 100) return `>${100 - 10 ** -digits}%`;
  return share > 0 && Number(text) === 0 ? `<${10 ** -digits}%` : `${text}%`;
}

export const dollars = (value) => value.toLocaleString("en", { style: "currency", currency: "USD" });

export const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumSignificantDigits: 3 })} MB`;

export function moment(time, length = 16) {
  return time == null ? NONE : new Date(time).toISOString().slice(0, length).replace("T", " ");
}

export const UNITS = { day: 86400, hour: 3600, minute: 60, second: 1 };

export function duration(seconds) {
  if (seconds == null) return NONE;
  const [unit, length] = Object.entries(UNITS).find(([, each]) => seconds >= each) ?? ["second", 1];
  return counted(Math.round((10 * seconds) / length) / 10, unit);
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const sourceName = (platform) => capital(platform);

export const accountName = ({ handle, account }) => (handle ? `@${handle}` : account);

/** Name a graph by everything that tells it from the topic's others. */
export function graphName(graph) {
  return [
    capital(graph.relation ?? "edge list"),
    graph.links === "directed" ? "directed" : `${graph.links} links`,
    graph.weighted && "weighted",
    graph.since && `from ${moment(graph.since)}`,
    graph.until && `before ${moment(graph.until)}`,
    graph.within && `inside community ${graph.within.community}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function graphSize({ nodes, edges, links }) {
  return `${counted(nodes, "account")}, ${counted(edges, links === "directed" ? "arc" : "link")}`;
}

export const topicPath = (topic) => `topics/${encodeURIComponent(topic)}`;

/** The address of one of a topic's pages. */
export function pageOf(topic, page = "", parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null)).toString();
  return `#/${topicPath(topic)}${page && `/${page}`}${query && `?${query}`}`;
}
