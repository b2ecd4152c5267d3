// Keyed DOM diffing: patches an element in place to match newly fetched markup. Only attributes and text are copied,
// so focus, scroll positions and the current values of inputs are preserved.

// A checkbox or an option is keyed by its value, so that its state follows it when the list is reordered.
function getKey(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  const input = node.matches("label.chip") && node.firstElementChild;
  return input ? `=${input.value}` : (node.getAttribute("id") ?? (node.matches("option") ? `=${node.value}` : ""));
}

const isSameNode = (current, target) => current.nodeName === target.nodeName && getKey(current) === getKey(target);

const isUserControlled = (node, attribute) => attribute === "open" && node.nodeName === "DETAILS";

export function morph(current, target) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== target.nodeValue) current.nodeValue = target.nodeValue;
    return;
  }
  if (current.isEqualNode(target)) return;
  // The content of such an element is fetched separately.
  if (current.hasAttribute("data-src")) {
    current.dataset.src = target.dataset.src;
    return;
  }
  for (const attribute of current.getAttributeNames()) {
    if (!target.hasAttribute(attribute) && !isUserControlled(current, attribute)) current.removeAttribute(attribute);
  }
  for (const { name, value } of target.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  morphChildren(current, target);
}

function morphChildren(current, target) {
  const targetChildren = [...target.childNodes];
  const targetKeys = new Set(targetChildren.map(getKey));
  const childrenByKey = new Map();
  for (const child of [...current.childNodes]) {
    if (!getKey(child)) continue;
    if (targetKeys.has(getKey(child))) childrenByKey.set(getKey(child), child);
    else child.remove();
  }
  let cursor = current.firstChild;
  for (const child of targetChildren) {
    const match = getKey(child) ? childrenByKey.get(getKey(child)) : cursor;
    if (!match || !isSameNode(match, child)) {
      current.insertBefore(child, cursor);
      continue;
    }
    // Moving an element would blur it, so the unkeyed nodes before it are removed instead.
    while (cursor !== match && cursor && !getKey(cursor)) cursor = removeAndAdvance(cursor);
    if (cursor === match) cursor = cursor.nextSibling;
    else current.insertBefore(match, cursor);
    childrenByKey.delete(getKey(child));
    morph(match, child);
  }
  while (cursor) cursor = removeAndAdvance(cursor);
}

function removeAndAdvance(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}
