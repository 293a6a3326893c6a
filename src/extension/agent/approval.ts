import * as vscode from 'vscode';
import { describeQuestion, type CostQuestion } from '../../runtime/questions';

export async function approveCost(question: CostQuestion): Promise<boolean> {
  const options = { modal: true, detail: describeQuestion(question) };
  return (await vscode.window.showWarningMessage('An agent wants to run a costly query.', options, 'Run Anyway')) !== undefined;
}
