// Makes and updates elements. Stored text only ever becomes textContent.

export const part = (id) => document.getElementById(id);
export const percent = (amount, total) => `${Math.min(100, (100 * amount) / (total || 1))}%`;

// `make("b.muted", "text")`, or with a list of elements, in which empty places are skipped.
export function make(name, content = "", data = {}) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  Object.assign(element.dataset, data);
  if (Array.isArray(content)) element.append(...content.filter(Boolean));
  else element.textContent = content;
  return element;
}

// Our own prose, in which `backticks` mark a command.
export const prose = (name, text) => make(name, text.split("`").map((piece, n) => make(n % 2 ? "code" : "span", piece)));

export function write(texts) {
  for (const [id, text] of Object.entries(texts)) {
    if (part(id).textContent !== (text ?? "")) part(id).textContent = text;
  }
}

// Changes only what differs, so that a selection, the focus, a scroll position and an opened row all survive.
// Children are paired by `data-key`, or else by position.
export function fill(parent, children) {
  const keyOf = (child, index) => `${child.tagName} ${child.dataset.key ?? index}`;
  const old = new Map([...parent.children].map((child, index) => [keyOf(child, index), child]));
  const wanted = children.filter(Boolean).map((child, index) => {
    const kept = old.get(keyOf(child, index));
    old.delete(keyOf(child, index));
    return kept ? update(kept, child) : child;
  });
  for (const node of [...parent.childNodes]) if (!wanted.includes(node)) node.remove();
  wanted.forEach((child, index) => parent.children[index] === child || parent.insertBefore(child, parent.children[index] ?? null));
}

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return old;
  old.className = fresh.className;
  old.style.cssText = fresh.style.cssText;
  Object.assign(old.dataset, fresh.dataset);
  if (fresh.children.length) fill(old, [...fresh.children]);
  else if (old.textContent !== fresh.textContent) old.textContent = fresh.textContent;
  return old;
}
