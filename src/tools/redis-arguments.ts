import * as z from 'zod';

export const redisDatabase = z
  .union([z.int().min(0), z.string().regex(/^\d{1,9}$/)])
  .optional()
  .describe("Its number; default: the connection's");
