import type * as vscode from 'vscode';

/** Where a statement started when its lens was made. A lens outlives an edit for a moment, and moves with its statement. */
export class StatementPlace {
  constructor(
    readonly uri: vscode.Uri,
    private readonly text: string,
    private readonly start: number,
  ) {}

  offsetIn(edited: string): number {
    const { text, start } = this;
    if (edited.startsWith(text.slice(0, start))) return start;
    if (edited.endsWith(text.slice(start))) return start + edited.length - text.length;
    throw new Error('The file has just changed, so nothing ran. Click again.');
  }
}
