type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
export type Content = Node | string | false | undefined;

/** Makes an element. A string is always text, never markup, and a function named `onx` listens for `x`. */
export function element(tag: string, attributes: Attributes = {}, ...content: Content[]): HTMLElement {
  return filled(document.createElement(tag), attributes, content);
}

export function shape(tag: string, attributes: Attributes = {}, ...content: Content[]): SVGElement {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, content);
}

function filled<Made extends Element>(made: Made, attributes: Attributes, content: Content[]): Made {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') made.addEventListener(name.slice(2), value);
    else if (value !== undefined) made.setAttribute(name, String(value));
  }
  fill(made, content);
  return made;
}

export function fill(parent: Element, content: readonly Content[]): void {
  parent.replaceChildren();
  for (const part of content) if (part) parent.append(part);
}

/** The page's policy forbids `style` attributes, but not properties set from its script. */
export function styled<Styled extends HTMLElement | SVGElement>(
  target: Styled,
  properties: Record<string, string | number>,
): Styled {
  for (const [name, value] of Object.entries(properties)) target.style.setProperty(name, String(value));
  return target;
}

export const icon = (name: string) => element('span', { class: `codicon codicon-${name}`, 'aria-hidden': true });
