import type { Caller } from '../runtime/caller';
import type { Availability } from '../runtime/capabilities/availability';
import type { Child, Domain } from './child';
import { DOMAINS } from './domains';
import type { Failure } from './failure';

type Scoped = Pick<Caller, 'scopes'>;

export const childScope = (right: 'discover' | 'call', domain: Domain, child: Child) =>
  `child:${right}:${domain.name}:${child.name}`;

export function mayCall({ scopes }: Scoped, domain: Domain, child: Child): boolean {
  return !scopes || (scopes.has('tool:list') && scopes.has(childScope('call', domain, child)));
}

/** What a manifest says of a child that the caller may discover and not call. */
export const CALL_DENIED: Availability = {
  status: 'unavailable',
  callable: false,
  reason_code: 'CHILD_CALL_PERMISSION_DENIED',
  evidence_sources: ['authorization_policy'],
};

function mayDiscover({ scopes }: Scoped, domain: Domain, child: Child): boolean {
  return mayCall({ scopes }, domain, child) || (scopes!.has('tool:list') && scopes!.has(childScope('discover', domain, child)));
}

/** The domain as this caller knows it: without the children it may not discover, or any word of them. */
export function visibleDomain(domain: Domain, caller: Scoped): Domain {
  if (!hiddenNames(caller)) return domain;
  const children = domain.children
    .filter((child) => mayDiscover(caller, domain, child))
    .map((child) => {
      const description = withoutHidden(child.description, caller) || `${child.title}.`;
      return description === child.description ? child : { ...child, description };
    });
  return { ...domain, summary: withoutHidden(domain.summary, caller), children };
}

/** Drops each clause of our own text that names a tool or a child which the caller may not discover. */
export function withoutHidden(text: string, caller: Scoped, { keepFirstClause = false } = {}): string {
  const hidden = hiddenNames(caller);
  if (!hidden?.test(text)) return text;
  const kept = text.split(/(?<=[.;]) /).filter((clause, index) => (keepFirstClause && index === 0) || !hidden.test(clause));
  return kept.join(' ').replace(/;(?= [A-Z]|$)/g, '.');
}

/** The same for each line of a text that is all our own, such as a manifest. */
export function withoutHiddenLines(text: string, caller: Scoped): string {
  if (!hiddenNames(caller)) return text;
  return text
    .split('\n')
    .map((line) => withoutHidden(line, caller))
    .filter(Boolean)
    .join('\n');
}

/** A failure's first clause stays: it says what went wrong, and may quote the caller. */
export function failureFor(failure: Failure, caller: Scoped): Failure {
  return { ...withoutHiddenAdvice(failure, caller), message: withoutHidden(failure.message, caller, { keepFirstClause: true }) };
}

const ADVICE = new Set(['description', 'hint', 'remedy', 'limitations']);

/** The same for all the advice within a manifest, a schema or an error's details. */
export function withoutHiddenAdvice<Value>(value: Value, caller: Scoped): Value {
  if (!hiddenNames(caller)) return value;
  const clean = (item: unknown) => (typeof item === 'string' ? withoutHidden(item, caller) || undefined : item);
  return JSON.parse(JSON.stringify(value), (key, item: unknown) =>
    !ADVICE.has(key) ? item : Array.isArray(item) ? item.map(clean).filter(Boolean) : clean(item),
  ) as Value;
}

/** A payload is the database's text, but for each finding's fix and a semantic context's note on what to do next. */
export function withoutHiddenFixes<Data>(data: Data, caller: Scoped): Data {
  const hidden = hiddenNames(caller);
  if (!hidden || 'rows' in (data as object) || !hidden.test(JSON.stringify(data))) return data;
  return JSON.parse(JSON.stringify(data), function (this: object, key, item: unknown) {
    const ours = (key === 'fix' && 'severity' in this) || (key === 'recommendation' && 'finding_code' in this);
    return typeof item === 'string' && (ours || key === 'execution_boundary') ? withoutHidden(item, caller) : item;
  }) as Data;
}

/** In an answer's text, only the lines that start with `#` are our own. */
export function withoutHiddenNotes(text: string, caller: Scoped): string {
  return hiddenNames(caller) ? text.replace(/^#.*/gm, (note) => withoutHidden(note, caller, { keepFirstClause: true })) : text;
}

const patterns = new WeakMap<object, RegExp | undefined>();

function hiddenNames({ scopes }: Scoped): RegExp | undefined {
  if (!scopes) return undefined;
  if (!patterns.has(scopes)) {
    const namesOf = (known: (domain: Domain, child: Child) => boolean) =>
      DOMAINS.flatMap((domain) => domain.children.flatMap((child) => (known(domain, child) ? [domain.name, child.name] : [])));
    const visible = new Set(namesOf((domain, child) => mayDiscover({ scopes }, domain, child)));
    const hidden = new Set(namesOf(() => true).filter((name) => !visible.has(name)));
    patterns.set(scopes, hidden.size > 0 ? new RegExp(`\\b(${[...hidden].join('|')})\\b`) : undefined);
  }
  return patterns.get(scopes);
}
