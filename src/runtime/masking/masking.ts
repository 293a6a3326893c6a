import type { Table } from '../../engines/catalog';
import type { Cell, RowSet } from '../../engines/rows';
import { wholeTable } from '../../sql/outline/outline';
import type { Database } from '../database';
import { maskDocument, showsRemains } from './documents';
import { Inquiry } from './inquiry';
import { CONSTANT, Level, originsOf, SENSITIVE, STORED, type Origin } from './origin';
import { MASKED, MaskRules } from './rules';

/** For values that our own statements read from one table or view. Whatever it masks is listed in the answer. */
export interface TableMask {
  /** Then no value of the column may be shown, nor anything made from one, such as a minimum, a snippet or a distance. */
  hides(column: string): boolean;
  /** The value as it may be shown: masked, or with the sensitive keys of its JSON masked. */
  value<Value>(column: string, value: Value): Value | string;
}

/** One call's masking. It changes nothing for the person, or where the connection has `mask: false`. */
export class Masking {
  readonly rules: MaskRules | undefined;
  private readonly masked = new Set<string>();
  private readonly doubts = new Set<string>();

  constructor(private readonly database: Database) {
    const { mask } = database.connection.settings;
    this.rules = mask && database.caller.actor === 'agent' ? MaskRules.of(mask) : undefined;
  }

  /** Follows views and generated columns as they are now. It costs a round trip. */
  async table({ catalog, database, schema, name }: Pick<Table, 'catalog' | 'database' | 'schema' | 'name'>): Promise<TableMask> {
    const path = [...(this.database.server.engine === 'doris' ? [catalog] : []), schema ?? database, name];
    const inquiry = this.rules && new Inquiry(this.database, this.rules, schema ? { database } : {}, wholeTable(path));
    const shape = (await inquiry?.settle(new Map(), false))?.shape;
    const origins = new Map<string, Origin>();
    const originOf = (column: string) => {
      if (!origins.has(column)) origins.set(column, shape ? originsOf({ ...shape, exact: false }, [column])[0]! : CONSTANT);
      return origins.get(column)!;
    };
    return {
      hides: (column) => originOf(column).level === Level.Masked && (this.note(column, originOf(column)), true),
      value: (column, value) => {
        const origin = originOf(column);
        const remains = origin.rewritten && typeof value === 'string' && showsRemains(value, this.rules!);
        return this.value(column, remains ? SENSITIVE : origin, value);
      },
    };
  }

  /** Whether the values under a key inside JSON are masked. */
  hidesField(name: string): boolean {
    return this.rules?.hidesField(name) ?? false;
  }

  /** A value under a Redis key. `field` is its name in a hash or a stream entry, or its path in a JSON value. */
  redisValue<Value>(key: string, field: string | undefined, value: Value): Value | string {
    const ruling = this.rules?.redisKey(key) ?? 'exempt';
    if (ruling !== 'clear') return this.value(key, ruling === 'masked' ? SENSITIVE : CONSTANT, value);
    const ownRuling = field === undefined ? 'clear' : this.rules!.column([field]);
    return this.value(field ?? key, { masked: SENSITIVE, clear: STORED, exempt: CONSTANT }[ownRuling], value);
  }

  /** Masks a result in place. */
  rows(result: RowSet, origins: readonly Origin[]): RowSet {
    const { columns, packed } = result;
    const hidden = new Set(origins.flatMap(({ level }, column) => (level === Level.Masked ? column : [])));
    for (const column of hidden) this.note(columns[column]!.name, origins[column]);
    const shown = (cell: Cell, column: number) => {
      if (hidden.has(column)) return cell === null ? null : MASKED;
      return typeof cell === 'string' && cell.includes('"') ? this.value(columns[column]!.name, origins[column]!, cell) : cell;
    };
    if (packed) {
      if (hidden.size > 0) packed.replace(hidden, MASKED);
      for (const cell of packed.loose) cell.text = shown(cell.text, cell.column) as string;
    } else {
      for (const row of result.rows)
        for (let column = 0; column < origins.length; column++) row[column] = shown(row[column] as Cell, column);
    }
    // The size of a masked value is no one's business either.
    if (result.cutCells.length > 0)
      result.cutCells = result.cutCells.filter(({ row, column }) => result.rows[row]?.[column] !== MASKED);
    return result;
  }

  note(what: string, { doubt }: Origin = SENSITIVE): void {
    if (this.masked.size < 100) this.masked.add(what.slice(0, 200));
    if (doubt && this.doubts.size < 5) this.doubts.add(doubt);
  }

  /** For the answer's metadata. */
  report(): { masked?: string[]; masked_because?: string[] } {
    return {
      ...(this.masked.size > 0 && { masked: [...this.masked] }),
      ...(this.doubts.size > 0 && { masked_because: [...this.doubts] }),
    };
  }

  private value<Value>(name: string, origin: Origin, value: Value): Value | string {
    if (value === null || value === undefined || origin.level === Level.Constant) return value;
    if (origin.level === Level.Masked) return (this.note(name, origin), MASKED);
    return typeof value === 'string' ? maskDocument(value, this.rules!, (key) => this.note(`${name}.${key}`)) : value;
  }
}
