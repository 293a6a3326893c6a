import type { DataType } from '@uwdata/flechette';
import { exactInteger, type Cell } from '../../rows';

/** Arrow's numbers for its types. */
const [DICTIONARY, INT, FLOAT, DECIMAL, DATE, TIME, TIMESTAMP, STRUCT, MAP] = [-1, 2, 3, 7, 8, 9, 10, 13, 17] as const;
const NAMES: Readonly<Record<number, string>> = {
  1: 'null',
  4: 'binary',
  6: 'boolean',
  [DECIMAL]: 'decimal',
  [DATE]: 'date',
  [TIME]: 'time',
  [TIMESTAMP]: 'datetime',
  12: 'array',
  [STRUCT]: 'struct',
  15: 'binary',
  16: 'array',
  [MAP]: 'map',
  19: 'binary',
  21: 'array',
};
const INTEGERS: Readonly<Record<number, string>> = { 8: 'tinyint', 16: 'smallint', 32: 'int', 64: 'bigint' };

export function typeName(type: DataType): string {
  if (type.typeId === DICTIONARY) return typeName(type.dictionary);
  if (type.typeId === INT) return INTEGERS[type.bitWidth]!;
  return type.typeId === FLOAT ? (type.precision === 2 ? 'double' : 'float') : (NAMES[type.typeId] ?? 'string');
}

/** A value as the MySQL protocol would have given it: every digit kept, times as text, and nested values as JSON text. */
export function toCell(value: unknown, type: DataType): Cell {
  const plain = toPlain(value, type);
  return typeof plain === 'object' && plain !== null ? JSON.stringify(plain) : (plain as Cell);
}

function toPlain(value: unknown, type: DataType): unknown {
  if (value === null || value === undefined) return null;
  switch (type.typeId) {
    case DICTIONARY:
      return toPlain(value, type.dictionary);
    case FLOAT:
      return floatOf(value as number, type.precision === 1);
    case DECIMAL:
      return decimalOf(String(value), type.scale);
    case DATE:
      return new Date(value as number).toISOString().slice(0, 10);
    case TIME:
      return clockOf(BigInt(value as bigint), type.unit).slice(11);
    case TIMESTAMP:
      return clockOf(value as bigint, type.unit, type.timezone);
    case STRUCT:
      return Object.fromEntries(
        type.children.map(({ name, type }) => [name, toPlain((value as Record<string, unknown>)[name], type)]),
      );
    case MAP: {
      const [keys, values] = (type.children[0].type as Extract<DataType, { typeId: typeof STRUCT }>).children;
      return Object.fromEntries(
        (value as unknown[][]).map(([key, item]) => [toCell(key, keys!.type), toPlain(item, values!.type)]),
      );
    }
  }
  if (typeName(type) === 'array' && 'children' in type)
    return Array.from(value as unknown[], (item) => toPlain(item, type.children[0].type));
  if (value instanceof Uint8Array) return `0x${Buffer.from(value).toString('hex')}`;
  return typeof value === 'bigint' ? exactInteger(String(value)) : value;
}

/** A single-precision 0.1 is given as 0.1, not with the digits that widening it adds. */
function floatOf(value: number, single: boolean): number | string {
  if (!Number.isFinite(value)) return String(value);
  const readings = single ? [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits))) : [];
  return readings.find((reading) => Math.fround(reading) === value) ?? value;
}

function decimalOf(unscaled: string, scale: number): string {
  if (scale <= 0) return unscaled + '0'.repeat(-scale);
  const digits = unscaled.replace('-', '').padStart(scale + 1, '0');
  return `${unscaled.startsWith('-') ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** `unit` counts thousands: seconds, then milli-, micro- and nanoseconds. The clock is that of the column's own zone. */
function clockOf(ticks: bigint, unit: number, zone?: string | null): string {
  const perSecond = 1000n ** BigInt(unit);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const instant = Number((ticks - fraction) / perSecond) * 1000;
  const text = new Date(instant + (zone ? offsetOf(zone, instant) : 0)).toISOString().slice(0, 19).replace('T', ' ');
  return unit === 0 ? text : `${text}.${String(fraction).padStart(unit * 3, '0')}`;
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

function offsetOf(zone: string, instant: number): number {
  const named = !/^[+-]/.test(zone);
  if (named && !zoneFormats.has(zone))
    zoneFormats.set(zone, new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' }));
  const written = named ? zoneFormats.get(zone)!.format(instant) : zone;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):?(\d\d)(?::(\d\d))?$/.exec(written) ?? [];
  return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
