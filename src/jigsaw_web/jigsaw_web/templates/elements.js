// Building the DOM. Strings become text nodes, so that no file's name can be markup.
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const button = (label, onclick, className = "") => element("button", { onclick, className }, label);
const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.floor(100 * share)}%`;
const listed = (items) => items.flatMap((item, at) => (at ? [at === items.length - 1 ? " and " : ", ", item] : [item]));

function showTab(name) {
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = tab.dataset.tab === name ? "page" : null;
    byId(tab.dataset.tab).hidden = tab.dataset.tab !== name;
  }
}

// The dialog is not modal, so that it never covers or disables a machine's stop button.
function showDialog(...children) {
  byId("dialog").firstChild.replaceChildren(...children);
  byId("dialog").show();
}

for (const tab of document.querySelectorAll("[data-tab]")) tab.onclick = () => showTab(tab.dataset.tab);
byId("dialog").lastChild.onclick = () => byId("dialog").close();
