import { LRUCache } from 'lru-cache';
import { randomBytes } from 'node:crypto';
import type { Caller } from './caller';
import type { Connection } from './connection';

export interface StoredAnswer {
  readonly connection: Pick<Connection, 'name' | 'settings'> | undefined;
  readonly pages: readonly string[];
}

/** Answers too long for one message, as they were masked and bounded, for the caller that got their first page. */
export class StoredAnswers {
  private readonly answers = new LRUCache<string, StoredAnswer>({
    ttl: 10 * 60_000,
    ttlAutopurge: true,
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: ({ pages }) => pages.reduce((size, page) => size + page.length, 1),
  });

  keep(caller: Caller, answer: StoredAnswer): string {
    const id = `res_${randomBytes(6).toString('hex')}`;
    this.answers.set(keyOf(caller, id), answer);
    return id;
  }

  find(caller: Caller, id: string): StoredAnswer | undefined {
    return this.answers.get(keyOf(caller, id));
  }
}

const keyOf = ({ actor, identity }: Caller, id: string) => JSON.stringify([actor, identity, id]);
