import * as vscode from 'vscode';
import { describeQuestion, type CostQuestion, type WriteQuestion } from '../../runtime/questions';
import { plainText } from '../plain-text';

/** The system's own dialogs do not scroll. */
const [FITTING_CHARACTERS, FITTING_LINES] = [1500, 25];
const READ_IN_EDITOR = 'Read in Editor';

export function approveCost(question: CostQuestion): Promise<boolean> {
  return ask('An agent asks to run a costly query.', question, 'Run Anyway');
}

/** Our own modal, because Allow in this Session and Autopilot skip the editor's confirmation of a tool. */
export async function approveWrite(heading: string, question: WriteQuestion): Promise<boolean> {
  const { nameToType } = question;
  if (!(await ask(heading, question, nameToType === undefined ? 'Run Write' : 'Continue'))) return false;
  if (nameToType === undefined) return true;
  const typed = await vscode.window.showInputBox({
    title: plainText(`Write on ${question.connection}`),
    prompt: plainText(`Type ${nameToType} to run it. ${question.effects[0]}`),
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() === nameToType ? undefined : plainText(`Type ${nameToType} to run it.`)),
  });
  return typed?.trim() === nameToType;
}

async function ask(heading: string, question: CostQuestion | WriteQuestion, yes: string): Promise<boolean> {
  const detail = describeQuestion(question);
  const fits = detail.length <= FITTING_CHARACTERS && detail.split('\n').length <= FITTING_LINES;
  // The first button takes Enter, and the dialog can open while the person is typing.
  const buttons = [{ title: 'Do Not Run' }, { title: yes }, ...(fits ? [] : [{ title: READ_IN_EDITOR }])];
  for (;;) {
    const choice = await vscode.window.showWarningMessage(heading, { modal: true, detail }, ...buttons);
    if (choice?.title !== READ_IN_EDITOR) return choice?.title === yes;
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: detail }));
    if (!(await vscode.window.showWarningMessage('The statement waits for your decision.', 'Decide'))) return false;
  }
}
