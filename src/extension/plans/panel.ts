import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import writeFileAtomic from 'write-file-atomic';
import { adviceOf } from '../../errors/sluice-error';
import { clip } from '../../plan/wording';
import { copy } from '../clipboard';
import { hostPage } from '../page-host';
import { plainText } from '../plain-text';
import type { Sluice } from '../sluice';
import { saveDocument, titleFor, type PlanQuery } from './documents';
import type { FromPage, PlanDocument, ToPage } from './messages';

/** What outlives a reload of the window. */
interface Contents {
  revision?: string;
  plan?: PlanDocument;
  baseline?: PlanDocument;
  query?: PlanQuery;
}

export class PlanPanel {
  /** The oldest first. */
  static readonly open = new Set<PlanPanel>();
  contents: Contents = {};
  private running: { controller: AbortController; label: string } | undefined;
  private failure = 'The window was closed before the plan arrived.';
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly sluice: Sluice,
    readonly view: vscode.WebviewPanel,
    private readonly id: string = randomUUID(),
  ) {
    PlanPanel.open.add(this);
    view.iconPath = new vscode.ThemeIcon('type-hierarchy');
    view.webview.onDidReceiveMessage((message: FromPage) => this.receive(message).catch(report));
    view.onDidDispose(() => {
      PlanPanel.open.delete(this);
      this.running?.controller.abort();
      void this.writing.then(() => rm(this.file, { force: true }));
    });
  }

  static create(sluice: Sluice, preserveFocus = false, viewColumn = vscode.ViewColumn.Active): PlanPanel {
    const view = vscode.window.createWebviewPanel('sluice.plan', 'Plan', { viewColumn, preserveFocus });
    hostPage(view.webview, sluice.context, 'plan');
    return new PlanPanel(sluice, view);
  }

  static async restore(sluice: Sluice, view: vscode.WebviewPanel, id: string): Promise<void> {
    const panel = new PlanPanel(sluice, view, id);
    panel.contents = JSON.parse(await readFile(panel.file, 'utf8').catch(() => '{}')) as Contents;
    hostPage(view.webview, sluice.context, 'plan');
  }

  private get file(): string {
    return join(this.sluice.context.globalStorageUri.fsPath, 'plans', `${this.id}.json`);
  }

  async show(contents: Contents & { plan: PlanDocument }): Promise<void> {
    this.contents = { ...contents, revision: randomUUID() };
    this.view.title = plainText(`${contents.baseline ? 'Compare' : 'Plan'}: ${clip(contents.plan.title, 28)}`);
    this.update();
    const written = JSON.stringify(this.contents);
    const keep = () =>
      mkdir(dirname(this.file), { recursive: true }).then(() => writeFileAtomic(this.file, written, { mode: 0o600 }));
    await (this.writing = this.writing.then(keep).catch(report));
  }

  /** A profile that follows a profile is compared with it, which shows what a fix did. */
  async run(query: PlanQuery, profile: boolean, baseline?: PlanDocument): Promise<void> {
    const controller = new AbortController();
    this.running = { controller, label: `${profile ? 'Profiling' : 'Explaining'} on ${query.connection}…` };
    this.contents.query = query;
    if (!this.contents.plan) this.view.title = plainText(`Plan: ${clip(titleFor(query), 28)}`);
    this.update();
    let plan: PlanDocument | undefined;
    try {
      plan = {
        ...(await this.sluice.backend.ask('planFromServer', { query, profile }, controller.signal)),
        title: titleFor(query),
      };
    } catch (error) {
      this.failure = controller.signal.aborted ? 'Cancelled. The statement was stopped on the server.' : adviceOf(error);
      if (this.contents.plan && !controller.signal.aborted) report(error);
    }
    this.running = undefined;
    if (!PlanPanel.open.has(this)) return;
    if (plan) await this.show({ plan, baseline, query });
    else this.update();
  }

  private update(): void {
    const { id: panel, running } = this;
    const { plan, baseline, query, revision = '' } = this.contents;
    const canRun = query?.sql !== undefined;
    const message: ToPage = running
      ? { panel, type: 'running', label: running.label, statement: query?.sql ?? '' }
      : plan
        ? { panel, type: 'plan', revision, plan, baseline, canRun }
        : { panel, type: 'failed', message: this.failure, canRun };
    void this.view.webview.postMessage(message);
  }

  private async receive(message: FromPage): Promise<void> {
    const { plan, baseline, query } = this.contents;
    if (message.type === 'ready') this.update();
    else if (message.type === 'cancel') this.running?.controller.abort();
    else if (message.type === 'copy') await copy(message.text, 'the fix');
    else if (message.type === 'profile' && query && !this.running) await this.run(query, true, plan);
    else if (message.type === 'swap' && baseline) await this.show({ plan: baseline, baseline: plan, query });
    else if (message.type === 'compare') await vscode.commands.executeCommand('sluice.comparePlans');
    else if (message.type === 'save' && plan) await saveDocument(plan);
    else if (message.type === 'ask' && plan) await this.askCopilot(plan, message.node);
  }

  /** Writes the question into Chat and leaves the sending to the person, whose own plans are not masked. */
  private async askCopilot(plan: PlanDocument, nodeId: number | undefined): Promise<void> {
    const query = await this.sluice.backend.ask('planQuestion', { ...plan, nodeId });
    await vscode.commands.executeCommand('workbench.action.chat.open', { query, isPartialQuery: true });
  }
}

function report(error: unknown): void {
  void vscode.window.showErrorMessage(plainText(adviceOf(error)));
}
