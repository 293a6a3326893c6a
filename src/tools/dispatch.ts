import { ARGUMENT_INVALID, CANCELLED, CHILD_NOT_FOUND, MANIFEST_STALE, RESULT_INVALID } from '../errors/reasons/calls';
import { hasReason, SluiceError } from '../errors/sluice-error';
import type { Caller } from '../runtime/caller';
import { unlessCancelled } from '../runtime/cancellation';
import { assess } from '../runtime/capabilities/availability';
import type { Connection } from '../runtime/connection';
import { Database } from '../runtime/database';
import { paused } from '../runtime/pause';
import type { Runtime } from '../runtime/runtime';
import type { Answer, Envelope, Result } from './answer';
import { endRecord, newRequestId, startRecord, statementIn } from './call-record';
import type { Child, Domain, LocalContext } from './child';
import { DOMAINS } from './domains';
import { renderFailure, toFailure, unavailable } from './failure';
import { renderManifest, survey, toManifest } from './manifest';
import { renderRows } from './rows';
import { inputSchemaOf, requestSchema, validated, type Request } from './schemas';
import {
  failureFor,
  mayCall,
  visibleDomain,
  withoutHidden,
  withoutHiddenAdvice,
  withoutHiddenFixes,
  withoutHiddenLines,
  withoutHiddenNotes,
} from './scopes';
import { escapeText } from './text/escape';
import { maskedLine } from './text/masked';
import { outline } from './text/outline';
import { splitIntoPages, withPageFooter } from './text/pages';

/** The one path for every call, from every surface. It never rejects: a failure is an answer too. */
export async function callTool(runtime: Runtime, caller: Caller, domain: Domain, input: unknown): Promise<Answer> {
  const id = newRequestId();
  const [signal, finish] = runtime.running.begin(id, caller);
  try {
    return await new Call(id, runtime, { ...caller, signal }, visibleDomain(domain, caller), input).answer();
  } finally {
    finish();
  }
}

interface Outcome {
  envelope: Envelope;
  render(): string;
}

class Call {
  private readonly started = performance.now();
  private child: Child | undefined;
  private connection: Connection | undefined;
  private manifestVersion: string | undefined;
  private ownText: (() => string) | undefined;

  constructor(
    private readonly id: string,
    private readonly runtime: Runtime,
    private readonly caller: Caller,
    private readonly domain: Domain,
    private readonly input: unknown,
  ) {}

  async answer(): Promise<Answer> {
    const { runtime, caller, domain } = this;
    let outcome: Outcome;
    let text: string;
    try {
      let request: Request;
      try {
        request = this.authorize();
        // The statement may hold the password, which has to be known to be hidden.
        if (this.connection && !this.connection.knownServer && statementIn(request))
          await this.connection.learnPassword(caller.signal);
      } finally {
        const secrets = runtime.secretsFor(caller, this.connection);
        runtime.audit.start(startRecord(this.id, caller, domain, this.input, this.connection?.name, secrets));
      }
      outcome = await (this.child ? this.execute(this.child, request) : this.discover());
      text = this.present(outcome);
    } catch (thrown) {
      const stopped = hasReason(thrown, CANCELLED) && caller.signal?.reason instanceof SluiceError;
      const secrets = runtime.secretsFor(caller, this.connection);
      const error = failureFor(toFailure(stopped ? caller.signal!.reason : thrown, domain, secrets), caller);
      const names = { domain: domain.name, child_tool: this.child?.name, manifest_version: this.manifestVersion };
      outcome = { envelope: { mode: 'error', ...names, error }, render: () => renderFailure(error) };
      text = this.present(outcome);
    }
    runtime.audit.end(endRecord(this.id, outcome.envelope, this.elapsed()));
    return { envelope: outcome.envelope, text };
  }

  private authorize(): Request {
    this.caller.admit?.();
    if (this.caller.actor === 'agent' && this.runtime.pause.on) throw paused();
    const hint = 'A tool takes {connection?, child_tool?, arguments?, manifest_version?}.';
    const request = validated(requestSchema, this.input ?? {}, () => ({ rediscover: true, malformed_request: true, hint }));
    if (request.child_tool !== undefined) this.child = this.findChild(request.child_tool);
    else if (request.arguments && Object.keys(request.arguments).length > 0) {
      throw new SluiceError(ARGUMENT_INVALID, 'arguments needs a child_tool.', { rediscover: true, hint: this.childrenHint() });
    }
    if (!this.child || 'variants' in this.child || request.manifest_version !== undefined) {
      this.connection = this.runtime.connection(request.connection, this.caller);
    }
    return request;
  }

  private findChild(name: string): Child {
    // A child that may not be called gets the very answer of one that does not exist.
    const within = (domain: Domain) =>
      domain.children.find((child) => child.name === name && mayCall(this.caller, domain, child));
    const child = within(this.domain);
    if (child) return child;
    const home = DOMAINS.find(within);
    const hint = home ? `It belongs to the tool ${home.name}.` : this.childrenHint();
    throw new SluiceError(CHILD_NOT_FOUND, `${this.domain.name} has no child ${name}.`, { hint });
  }

  private childrenHint(): string {
    const callable = this.domain.children.filter((child) => mayCall(this.caller, this.domain, child));
    return `Its children: ${callable.map((child) => child.name).join(', ') || 'none'}.`;
  }

  private async discover(): Promise<Outcome> {
    const found = await survey(this.domain, this.connection!, this.caller, 'current');
    const render = () => withoutHiddenLines(renderManifest(found), this.caller);
    return { envelope: withoutHiddenAdvice(toManifest(found), this.caller), render };
  }

  private async execute(child: Child, request: Request): Promise<Outcome> {
    const { runtime, caller, connection } = this;
    const context: LocalContext = { runtime, caller, warnings: [], metadata: {}, showAs: (text) => (this.ownText = text) };
    const parseArguments = () => validated(child.input, request.arguments ?? {}, () => ({ input_schema: inputSchemaOf(child) }));
    let data: unknown;
    if ('variants' in child) {
      const database = new Database(connection!, await connection!.server(caller.signal), caller);
      const availability = await unlessCancelled(assess(child.variants, database, 'working'), caller.signal);
      await this.checkManifestVersion(request);
      if (!availability.callable) throw unavailable(child.name, availability);
      const variant = child.variants.find(
        ({ name, engines }) => name === availability.active_variant && engines.includes(database.server.engine),
      );
      context.warnings.push(...(availability.limitations ?? []));
      data = await variant!.run(parseArguments(), { ...context, database });
      Object.assign(context.metadata, database.masking.report());
    } else {
      await this.checkManifestVersion(request);
      data = child.runLocally(parseArguments(), context);
    }
    return this.result(child, data, context);
  }

  /** The version covers the whole domain, so it is worked out only for a caller that sent one or will see it. */
  private async checkManifestVersion({ manifest_version }: Request): Promise<void> {
    if (!this.connection || (manifest_version === undefined && (this.caller.output === 'text' || this.caller.actor === 'person')))
      return;
    this.manifestVersion = (await survey(this.domain, this.connection, this.caller, 'any')).version;
    if (manifest_version === undefined || manifest_version === this.manifestVersion) return;
    const hint = 'Call the tool without child_tool for the current manifest.';
    throw new SluiceError(MANIFEST_STALE, `The manifest is now ${this.manifestVersion}.`, { hint });
  }

  private result(child: Child, payload: unknown, { metadata, ...notes }: LocalContext): Outcome {
    const warnings = notes.warnings.map((text) => withoutHidden(text, this.caller, { keepFirstClause: true }));
    const { data: checked, error } = child.output.safeParse(payload);
    if (error) throw new SluiceError(RESULT_INVALID, `The result breaks its schema at ${error.issues[0]?.path.join('.')}.`);
    const data = withoutHiddenFixes(checked, this.caller);
    const truncated = (data as { truncated?: unknown }).truncated === true;
    const envelope: Result = {
      mode: 'result',
      domain: this.domain.name,
      child_tool: child.name,
      manifest_version: this.manifestVersion,
      data,
      metadata: {
        request_id: this.id,
        duration_ms: this.elapsed(),
        source: this.connection?.knownServer?.engine ?? 'sluice',
        connection: this.connection?.name,
        truncated,
        status: warnings.length > 0 || metadata.truncation_reason ? 'partial' : 'success',
        ...metadata,
      },
      warnings,
    };
    const render = () =>
      withoutHiddenNotes((this.ownText ?? child.render ?? outline)(data, metadata), this.caller) +
      maskedLine(metadata) +
      warnings.map((text) => `\n# Warning: ${escapeText(text)}`).join('');
    return { envelope, render };
  }

  private present({ envelope, render }: Outcome): string {
    const { output, pageChars = Infinity, actor } = this.caller;
    // The person's views read the envelope itself.
    if (output === 'json') return actor === 'person' ? '' : JSON.stringify(envelope);
    const text = render();
    if (text.length < pageChars) return text;
    const pages = splitIntoPages(text, pageChars, envelope.mode === 'result' && this.child?.render === renderRows);
    const connection = this.connection && { name: this.connection.name, settings: this.connection.settings };
    const id = this.runtime.answers.keep(this.caller, { connection, pages });
    return withPageFooter(pages[0]!, id, 1, pages.length);
  }

  private elapsed(): number {
    return Math.round((performance.now() - this.started) * 100) / 100;
  }
}
