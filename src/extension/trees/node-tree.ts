import * as vscode from 'vscode';
import { adviceOf } from '../../errors/sluice-error';

/** A row of a tree. Commands from its menus get the node itself. */
export interface TreeNode {
  /** Tells the node from its siblings, and keeps it expanded across refreshes. */
  readonly key: string;
  item(): vscode.TreeItem;
  /** Asked for when the node is first expanded. */
  children?(): TreeNode[] | Promise<TreeNode[]>;
  readonly expanded?: boolean;
}

/** A view over lazily loaded nodes. A node whose children fail to load shows the reason in their place. */
export class NodeTree implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  readonly view: vscode.TreeView<TreeNode>;
  private readonly changes = new vscode.EventEmitter<TreeNode | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly parents = new WeakMap<TreeNode, TreeNode>();
  private loaded = new WeakMap<object, Promise<TreeNode[]>>();

  constructor(
    id: string,
    private readonly roots: () => TreeNode[] | Promise<TreeNode[]>,
    options: Omit<vscode.TreeViewOptions<TreeNode>, 'treeDataProvider'> = {},
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, showCollapseAll: true, ...options });
  }

  /** Loads a node's children again, or everything. */
  refresh(node?: TreeNode): void {
    if (node) this.loaded.delete(node);
    else this.loaded = new WeakMap();
    this.changes.fire(node);
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return {
      ...node.item(),
      id: this.idOf(node),
      collapsibleState: !node.children ? None : node.expanded ? Expanded : Collapsed,
    };
  }

  getParent(node: TreeNode): TreeNode | undefined {
    return this.parents.get(node);
  }

  getChildren(node?: TreeNode): Promise<TreeNode[]> {
    if (!this.loaded.has(node ?? this)) this.loaded.set(node ?? this, this.load(node));
    return this.loaded.get(node ?? this)!;
  }

  /** Walks down through the nodes that are `onPath`, as far as `isTarget`, and selects that one. */
  async reveal(onPath: (node: TreeNode) => boolean, isTarget: (node: TreeNode) => boolean): Promise<void> {
    let node: TreeNode | undefined;
    do node = (await this.getChildren(node)).find(onPath);
    while (node && !isTarget(node));
    if (node) await this.view.reveal(node, { focus: true, expand: true });
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }

  private async load(parent: TreeNode | undefined): Promise<TreeNode[]> {
    let nodes: TreeNode[];
    try {
      nodes = (await (parent ? parent.children?.() : this.roots())) ?? [];
    } catch (error) {
      nodes = [messageNode(adviceOf(error), 'error')];
    }
    if (parent) for (const node of nodes) this.parents.set(node, parent);
    return nodes;
  }

  private idOf(node: TreeNode): string {
    const parent = this.parents.get(node);
    return `${parent ? this.idOf(parent) : ''}/${JSON.stringify(node.key)}`;
  }
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color === undefined ? undefined : new vscode.ThemeColor(color));
}

export function messageNode(text: string, kind: 'info' | 'error' = 'info'): TreeNode {
  const iconPath = icon(kind, kind === 'error' ? 'errorForeground' : undefined);
  return { key: kind, item: () => ({ label: text, tooltip: text, iconPath }) };
}
