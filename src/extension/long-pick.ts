import * as vscode from 'vscode';

/** Sending more items than this to the window at once holds the extension host. */
const MOST_ITEMS = 2000;

/** `showQuickPick` for a list of any length. A long one is narrowed here, by what has been typed. */
export function pickAmongMany<Item extends vscode.QuickPickItem>(
  items: readonly Item[],
  { placeHolder, ...options }: Pick<vscode.QuickPickOptions, 'title' | 'placeHolder' | 'ignoreFocusOut' | 'matchOnDescription'>,
): Promise<Item | undefined> {
  const pick = Object.assign(vscode.window.createQuickPick<Item>(), options, { placeholder: placeHolder });
  const many = items.length > MOST_ITEMS;
  pick.items = many ? narrowed(items, '') : items;
  if (many) {
    pick.placeholder = `${placeHolder} (type to search all ${items.length.toLocaleString('en')})`;
    pick.onDidChangeValue((typed) => (pick.items = narrowed(items, typed.trim().toLowerCase())));
  }
  pick.show();
  return new Promise<Item | undefined>((resolve) => {
    pick.onDidAccept(() => pick.selectedItems[0] && resolve(pick.selectedItems[0]));
    pick.onDidHide(() => resolve(undefined));
  }).finally(() => pick.dispose());
}

function narrowed<Item extends vscode.QuickPickItem>(items: readonly Item[], typed: string): Item[] {
  const ranks: Item[][] = [[], [], []];
  for (const item of items) {
    const place = item.label.toLowerCase().indexOf(typed);
    if (place >= 0) ranks[Math.min(place, 1)]!.push(item);
    else if (item.description?.toLowerCase().includes(typed)) ranks[2]!.push(item);
  }
  return [...new Set([...ranks.flat().slice(0, MOST_ITEMS), ...items.filter(({ alwaysShow }) => alwaysShow)])];
}
