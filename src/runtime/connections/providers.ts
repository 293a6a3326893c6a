import { isAbsolute } from 'node:path';
import * as z from 'zod';

const MIB = 1024 * 1024;
// A relative path would follow the working folder, which is often a workspace that agents can write to.
const absolutePath = z.string().trim().refine(isAbsolute, 'must be an absolute path');

/** The settings of what a connection uses beside its server. */
export const providerSettings = {
  embedding: z
    .strictObject({
      url: z.url({ protocol: /^https?$/ }).describe('Such as http://localhost:11434/v1. /embeddings is added if it is missing.'),
      model: z.string().trim().min(1),
      apiKey: z.string().trim().min(1).optional().describe('Best written as ${env:NAME}.'),
      dimensions: z.int().min(1).optional().describe('For models that can shorten their vectors.'),
    })
    .optional()
    .describe('An OpenAI-compatible endpoint that turns query_text into a vector.'),
  semantic: z
    .strictObject({
      bindings: absolutePath.describe('The file that binds models to tables.'),
      modelDirectory: absolutePath.optional().describe('Where the model files are. Default: beside the bindings file.'),
    })
    .optional()
    .describe('Ossie semantic models.'),
  metricflow: z
    .strictObject({
      command: z
        .array(z.string())
        .refine(([program = '']) => isAbsolute(program), 'must start with the absolute path of a program')
        .describe('The provider and its arguments. No shell is used.'),
      projectDirectory: absolutePath.optional().describe("Its working folder. Default: the program's own."),
      timeoutSeconds: z.int().min(1).max(120).default(30),
      maxOutputBytes: z
        .int()
        .min(1024)
        .max(8 * MIB)
        .default(2 * MIB),
    })
    .optional()
    .describe('A program that compiles MetricFlow requests to SQL.'),
};
