import { clip } from '../plan/wording';

/** Notifications turn `[label](command:...)` into a link, and labels turn `$(name)` into an icon. Others' text gets neither. */
export function plainText(text: string): string {
  return text.replaceAll('](', ']\u200b(').replaceAll('$(', '$\u200b(');
}

export function oneLine(text: string, most: number): string {
  return clip(
    text
      .slice(0, most * 20)
      .replace(/\s+/g, ' ')
      .trim(),
    most,
  );
}

/** Markdown that shows `text` as it is, on one line and at most `most` characters long. */
export function inlineCode(text: string, most = 200): string {
  const shown = oneLine(text, most);
  const fence = '`'.repeat(Math.max(0, ...(shown.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence} ${shown} ${fence}`;
}

export function tooltipOf(...paragraphs: (string | false | null | undefined)[]): string {
  return paragraphs.filter(Boolean).join('\n');
}
