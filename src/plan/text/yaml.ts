import type { Document, DocumentOptions, ParseOptions, SchemaOptions } from 'yaml';

/** Nothing for text that is nested beyond the parser's stack. Its errors quote no text, which would cost a copy for each. */
export async function parseYaml(
  text: string,
  options: DocumentOptions & ParseOptions & SchemaOptions,
): Promise<Document | undefined> {
  const { parseDocument } = await import('yaml');
  try {
    // YAML counts a lone CR as a line break, but the parser does not.
    return parseDocument(text.replace(/\r(?!\n)/g, '\n'), { prettyErrors: false, logLevel: 'error', ...options });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
