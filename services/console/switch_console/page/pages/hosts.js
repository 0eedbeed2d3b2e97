// Every host.

import { el } from "../dom.js";
import { hosts } from "../panels/hosts.js";

export default function hostsPage({ signal }) {
  return el("div.hosts-page", el("header.heading", el("h1", "Hosts")), hosts(signal));
}
