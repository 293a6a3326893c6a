import * as vscode from 'vscode';
import { typeOf, type JsonSchema } from '../../tools/text/signature';
import type { ChildNode } from '../capabilities/child-node';
import { tablesIn } from '../explorer/table-folders';
import { pickAmongMany } from '../long-pick';
import { oneLine, plainText } from '../plain-text';
import type { Sluice } from '../sluice';

type Arguments = Record<string, unknown>;
/** An answer without a value clears the argument. No answer at all means that the person backed out. */
type Answer = { value?: unknown } | undefined;

/** Asks for the required arguments in turn, and then offers Run above a list of all of them. */
export async function askArguments(sluice: Sluice, node: ChildNode): Promise<Arguments | undefined> {
  const { properties = {}, required = [] } = node.child.schema;
  const args: Arguments = {};
  const ask = async (name: string) => {
    const answer = await askOne(sluice, node, name, properties[name]!, args);
    if (answer?.value !== undefined) args[name] = answer.value;
    else if (answer) delete args[name];
    return answer;
  };
  for (const name of required) if (!(await ask(name))) return undefined;
  while (Object.keys(properties).length > required.length) {
    const items = Object.entries(properties).map(([name, schema]) => ({
      name,
      label: name,
      description: name in args ? `= ${plainText(oneLine(written(args[name]), 80))}` : (schema.description ?? typeOf(schema)),
    }));
    const run = { name: undefined, label: '$(play) Run', description: plainText(`on ${node.connection}`) };
    const picked = await vscode.window.showQuickPick([run, ...items], {
      title: node.child.title,
      placeHolder: 'Run, or set an argument',
    });
    if (picked?.name === undefined) return picked && args;
    await ask(picked.name);
  }
  return args;
}

async function askOne(sluice: Sluice, node: ChildNode, name: string, schema: JsonSchema, args: Arguments): Promise<Answer> {
  const options = {
    title: node.child.title,
    placeHolder: [name, schema.description].filter(Boolean).join(': '),
    ignoreFocusOut: true,
  };
  const itemsOf = (values: unknown[]) => values.map((value) => ({ label: plainText(String(value)), value }));
  if (schema.items?.enum) {
    const picked = await vscode.window.showQuickPick(itemsOf(schema.items.enum), { ...options, canPickMany: true });
    return picked && { value: picked.length > 0 ? picked.map((item) => item.value) : undefined };
  }
  const fixed =
    schema.const === undefined ? (schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined)) : [schema.const];
  const other = { label: '$(edit) Another name…', value: undefined, alwaysShow: true };
  const tables = name === 'table' || name === 'object' ? await tableNames(sluice, node, args) : [];
  if (fixed || tables.length > 0) {
    const picked = await pickAmongMany(fixed ? itemsOf(fixed) : [...itemsOf(tables), other], options);
    if (picked !== other) return picked;
  }
  const valueOf = (text: string) => (text.trim() === '' ? undefined : read(text.trim(), schema));
  const text = await vscode.window.showInputBox({
    ...options,
    prompt: `${name} (${schema.items?.type === 'string' ? 'separated by commas' : typeOf(schema)})`,
    value: name in args ? written(args[name]) : '',
    validateInput: (text) =>
      sluice.backend.ask('argumentProblem', {
        domain: node.domain,
        child: node.child.name,
        args: { ...args, [name]: valueOf(text) },
        name,
      }),
  });
  return text === undefined ? undefined : { value: valueOf(text) };
}

/** A convenience, so a connection that has no tables to list just gets the input box. */
async function tableNames(sluice: Sluice, { connection }: ChildNode, scope: Arguments): Promise<string[]> {
  try {
    return (await tablesIn(await sluice.backend.ask('tables', { connection, scope }))).map((table) => table.sqlName);
  } catch {
    return [];
  }
}

function read(text: string, schema: JsonSchema): unknown {
  if (schema.type === 'string') return text;
  if (schema.items && !/^[[{]/.test(text)) return text.split(',').map((item) => read(item.trim(), schema.items!));
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const written = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
