import * as z from 'zod';

export const modelRef = z
  .string()
  .max(192)
  .regex(/^[A-Za-z0-9_.:/@-]+(\+[A-Za-z0-9_.-]+)*$/);

export const model_ref = modelRef.describe('Exactly as listed');

export const word = z.string().min(1).max(192).optional();
