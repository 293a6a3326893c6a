import { ACCESS_LEVELS, type ConnectionSettings, type Limits } from './settings';

type Stricter = {
  [Key in keyof ConnectionSettings]?: (a: ConnectionSettings[Key], b: ConnectionSettings[Key]) => ConnectionSettings[Key];
};

const common = (a: string[], b: string[]) => b.filter((name) => a.includes(name));
/** Taking it away is stricter, and any other change is not. */
const unlessRemoved = <T>(a: T, b: T) => b && a;
const either = (a: string[], b: string[]) => [...b, ...a.filter((name) => !b.includes(name))];

/** For each setting that has a stricter side, the stricter of two values. Any change to another setting is a loosening. */
const STRICTER: Stricter = {
  access: (a, b) => (ACCESS_LEVELS.indexOf(a) < ACCESS_LEVELS.indexOf(b) ? a : b),
  allowFunctions: common,
  embedding: unlessRemoved,
  semantic: unlessRemoved,
  metricflow: unlessRemoved,
  maxScanRows: Math.min,
  databases: (a, b) => (a && b ? common(a, b) : (a ?? b)),
  aiFunctions: (a, b) => a && b && { maxCalls: Math.min(a.maxCalls, b.maxCalls) },
  mask: (a, b) =>
    a && b
      ? {
          columns: either(a.columns, b.columns),
          exemptColumns: common(a.exemptColumns, b.exemptColumns),
          keys: either(a.keys, b.keys),
          exemptKeys: common(a.exemptKeys, b.exemptKeys),
        }
      : a || b,
  limits: (a, b) =>
    Object.fromEntries(Object.entries(a).map(([key, value]) => [key, Math.min(value, b[key as keyof Limits])])) as Limits,
};

/** What of `wanted` may take effect unconfirmed, given the settings in force. */
export function tightened(inForce: ConnectionSettings, wanted: ConnectionSettings): ConnectionSettings {
  const result = { ...inForce };
  const apply = <Key extends keyof Stricter>(key: Key) => {
    const stricter = STRICTER[key] as (a: ConnectionSettings[Key], b: ConnectionSettings[Key]) => ConnectionSettings[Key];
    const value = stricter(inForce[key], wanted[key]);
    if (value === undefined) delete result[key];
    else result[key] = value;
  };
  (Object.keys(STRICTER) as (keyof Stricter)[]).forEach(apply);
  return result;
}
