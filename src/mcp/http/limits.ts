import { LRUCache } from 'lru-cache';
import { Refusal } from './messages';

const MINUTE_MS = 60_000;

/** A token bucket for each key, which holds a minute's worth. */
export class RateLimit {
  private readonly buckets = new LRUCache<string, { left: number; at: number }>({ max: 50_000 });

  constructor(private readonly perMinute: number) {}

  /** Throws when the key has had its share. Calling the result undoes the count, for limits on failures. */
  take(key: string): () => void {
    const now = performance.now();
    const bucket = this.buckets.get(key) ?? { left: this.perMinute, at: now };
    bucket.left = Math.min(this.perMinute, bucket.left + ((now - bucket.at) * this.perMinute) / MINUTE_MS);
    bucket.at = now;
    this.buckets.set(key, bucket);
    if (bucket.left < 1) {
      const retryAfterSeconds = Math.ceil(((1 - bucket.left) * 60) / this.perMinute);
      throw new Refusal(429, 'rate_limited', `The limit is ${this.perMinute} requests a minute.`, { retryAfterSeconds });
    }
    bucket.left--;
    return () => void bucket.left++;
  }
}

export class ConcurrencyLimit {
  private readonly running = new Map<string, number>();

  constructor(private readonly most: number) {}

  /** Throws when the key is at its limit. Calling the result frees the place. */
  enter(key: string): () => void {
    const count = this.running.get(key) ?? 0;
    if (count >= this.most)
      throw new Refusal(429, 'too_many_calls', `The limit is ${this.most} calls at a time.`, { retryAfterSeconds: 1 });
    this.running.set(key, count + 1);
    return () => {
      const left = this.running.get(key)! - 1;
      if (left > 0) this.running.set(key, left);
      else this.running.delete(key);
    };
  }
}
